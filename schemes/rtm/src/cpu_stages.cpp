#include "prepare.hpp"
#include "products.hpp"
#include "schedule.hpp"

namespace geokos::rtm {
namespace {

template <int Profiles, class T>
GEOKOS_OUTLINE void find_depths(const Model& given, const Chunk& chunk, int i, const Tile<T> tile) {
  using Real = typename T::Real;
  const Model model = given;  // a copy of its own stays in registers
  const Real* const coefficients = model.coefficients_of<Real>(tile.channel, 0);
  for (int first = 0; first < model.layers(); first += layer_block) {
    Predictors<Real, cpu_group> predictors = chunk.predictors_of<Real, cpu_group>(model, i, first);
    for (int layer = first; layer < std::min(first + layer_block, model.layers()); ++layer, ++predictors.first)
      multiply_layer<Profiles>(model, tile, coefficients, predictors, layer);
  }
}

template <class T>
GEOKOS_HOST_OUTLINE void add_to_adjoint(const Call& call, const Chunk& chunk, int first, int members,
                                        const Tile<T>& tile) {
  const AdjointSums<cpu_group, T> sums(call, chunk, first, members, tile, 0, 1);
  sums.add_tile(TeamOfOne());
  ScalarPack<typename T::Real> bars[1][variable::count];
  if (sums.is_last_tile()) sums.give_gradients(bars);
}

template <class T>
void run_channels(const Call& call, const Chunk& chunk, int first, const Tile<T>& tile) {
  const int members = std::min(chunk.count - first, cpu_group);
  const bool is_whole = members == cpu_group;
  if (chunk.sums == nullptr && is_whole) find_depths<cpu_group>(call.model, chunk, first, tile);
  for (int m = 0; m < members; ++m) {
    if (chunk.sums != nullptr) {
      add_up_sums(call.model, chunk, first + m, tile.of_member(m));
    } else if (!is_whole) {
      find_depths<1>(call.model, chunk, first + m, tile.of_member(m));
    }
    call.product == Product::forward ? radiate<false>(call, chunk, first + m, tile.of_member(m))
                                     : radiate<true>(call, chunk, first + m, tile.of_member(m));
  }
  if (call.product == Product::forward) return;
  if (call.product == Product::tangent_linear)
    return apply_tangent_linear<cpu_group>(call, chunk, first, members, tile);
  if (call.product == Product::adjoint) return add_to_adjoint(call, chunk, first, members, tile);
  T bars[cpu_group][variable::count];
  through_predictors<cpu_group>(call.model, chunk, first, members, tile, bars);
  for (int m = 0; m < members; ++m) {
    const Tile<T> own = tile.of_member(m);
    complete_jacobian(call, chunk, first + m, own);
    for (int input = 0; input < static_cast<int>(variable_count); ++input) {
      const JacobianRows rows(call, own.rows, input);
      own.write_rows(call.derivatives[input], chunk.first + first + m, rows.first, rows.count);
    }
  }
}

}  // namespace

void prepare_on_cpu(const Call& call, const Chunk& chunk, int i, Operators& earlier) {
  prepare(ProfileTeam<LayerLanes, TeamOfOne>{{}}, call, chunk, i, earlier);
}

void run_channels_on_cpu(const Call& call, const Chunk& chunk, int group, int tile, std::byte* scratch,
                         const ScratchRows& rows) {
  const auto run = [&]<class Real>(Real* memory) {
    using T = ChannelLanes<Real>;
    const int channel = tile * T::size;
    run_channels(call, chunk, group * cpu_group,
                 Tile<T>{channel, std::min(call.model.channels - channel, T::size), memory, 1, rows});
  };
  call.model.single_precision ? run(reinterpret_cast<float*>(scratch)) : run(reinterpret_cast<double*>(scratch));
}

}  // namespace geokos::rtm
