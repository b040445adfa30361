#include "arrangement.hpp"
#include "banded_launcher.hpp"
#include "geokos/core/error.hpp"

namespace geokos::tdma {
namespace {

constexpr const char* solving_bands = "geokos::tdma::BandedPlan::solve";

template <class Number>
struct Numbers {
  using Real = Number;
  static constexpr int parts = 1;
};
template <class RealType>
struct Numbers<Kokkos::complex<RealType>> {
  using Real = RealType;
  static constexpr int parts = 2;
};

Problem whole_of(const BandedProblem& problem) {
  return {problem.extents, problem.axis, problem.periodic, Method::thomas, Singular::fail, problem.fourth_extent};
}

BandShape shape_of(const BandedProblem& problem) {
  return {problem.pentadiagonal ? 2 : 1,
          problem.block_axis < 0 ? 1 : static_cast<int>(problem.extents.at(problem.block_axis)), problem.periodic};
}

/// An array of the blocks' first numbers, without the `count` axes that lie within a block.
Layout without_block_axes(const Layout& array, int block_axis, int count) {
  if (block_axis < 0) return array;
  Layout rest{array.data, std::max(array.rank - count, 1), 1};
  for (int axis = 0; axis + count < array.rank; ++axis) {
    rest.extents.at(axis) = array.extent(axis < block_axis ? axis : axis + count);
    rest.strides.at(axis) = array.stride(axis < block_axis ? axis : axis + count);
  }
  return rest;
}

/// The problem whose unknowns are whole blocks.
Problem lines_of(const BandedProblem& problem) {
  if (problem.block_axis < 0) return whole_of(problem);
  return {without_block_axes({nullptr, 3, problem.extents}, problem.block_axis, 1).extents,
          problem.axis - (problem.axis > problem.block_axis ? 1 : 0), problem.periodic};
}

void check(const BandedProblem& problem) {
  constexpr const char* caller = "geokos::tdma::BandedPlan";
  constexpr std::size_t most_rows = 500'000'000;
  check(caller, whole_of(problem));
  if (whole_of(problem).rows() > most_rows)
    fail(caller, ": the systems have ", whole_of(problem).rows(), " rows; expected at most ", most_rows);
  const int axis = problem.block_axis;
  if (axis == -1) return;
  if (axis < 0 || axis > 2 || axis == problem.axis)
    fail(caller, ": block_axis is ", axis, "; expected 0, 1 or 2, and not the axis of the rows");
  if (problem.fourth_extent != 1 || problem.axis == 3)
    fail(caller, ": the solution has 4 axes; expected at most 3 with blocks");
  if (problem.pentadiagonal) fail(caller, ": the blocks are pentadiagonal; expected tridiagonal blocks");
  if (const std::size_t size = problem.extents.at(axis); size < 1 || size > largest_block)
    fail(caller, ": a block has ", size, " unknowns; expected 1 to ", largest_block);
}

/// One diagonal of blocks, in units of a number's parts.
struct PlacedBand {
  Placed blocks{};
  Index block_row = 0, block_column = 0;
};

PlacedBand place_band(const BandedProblem& problem, int offset, const Layout& array, int parts) {
  constexpr std::array names{"second_lower", "lower", "diagonal", "upper", "second_upper"};
  constexpr std::array names_of_blocks{"the array of lower blocks", "the array of diagonal blocks",
                                       "the array of upper blocks"};
  const std::string_view name = names.at(offset + 2);
  const int axis = problem.block_axis;
  if (std::abs(offset) == 2 && !problem.pentadiagonal) {
    if (array.rank != 0) fail(solving_bands, ": ", name, " is given; expected a problem that is pentadiagonal");
    return {};
  }
  const Problem lines = lines_of(problem);
  const std::size_t corner = problem.periodic ? 0 : std::abs(offset);
  if (axis < 0) return {Placement(solving_bands, lines).band(name, array, corner).in_parts(parts)};
  const std::size_t size = problem.extents.at(axis);
  if (array.rank < axis + 2 || array.extent(axis) != size || array.extent(axis + 1) != size) {
    fail(solving_bands, ": ", name, " has ", array.rank, " axes, with blocks of ", array.extent(axis), " x ",
         array.extent(axis + 1), "; expected the block's axis twice in succession, ", size, " x ", size);
  }
  return {Placement(solving_bands, lines)
              .band(names_of_blocks.at(offset + 1), without_block_axes(array, axis, 2), corner)
              .in_parts(parts),
          parts * array.stride(axis), parts * array.stride(axis + 1)};
}

}  // namespace

template <class Exec, class Number>
BandedPlan<Exec, Number>::BandedPlan(const Exec& exec, const BandedProblem& problem, const Launch& launch)
    : problem_(problem), launch_{shape_on(exec, launch), launch.max_threads} {
  check(problem);
  using Launcher = BandLauncher<Exec, typename Numbers<Number>::Real, Numbers<Number>::parts>;
  workspace_bytes_ =
      footprint<char>(Launcher(exec, launch_, shape_of(problem), Arrangement(lines_of(problem)).batch()).bytes());
}

template <class Exec, class Number>
void BandedPlan<Exec, Number>::solve(const Exec& exec, const Bands<Exec, Number>& bands,
                                     const Array<const Number, Exec>& rhs, const Array<Number, Exec>& solution,
                                     const Array<Status, Exec>& status, Workspace<Exec>& workspace) const {
  using Real = typename Numbers<Number>::Real;
  constexpr int parts = Numbers<Number>::parts;
  const int block_axis = problem_.block_axis;
  const Problem whole = whole_of(problem_), lines = lines_of(problem_);
  const Placement place(solving_bands, lines);
  const Steps x_steps = Placement(solving_bands, whole).solution(solution.layout(), rhs.layout()).in_parts(parts).steps;
  const Steps rhs_steps = Placement(solving_bands, whole).whole("rhs", rhs.layout()).in_parts(parts).steps;
  const PlacedSides sides = place.sides({without_block_axes(rhs.layout(), block_axis, 1),
                                         without_block_axes(solution.layout(), block_axis, 1),
                                         status.layout(),
                                         {},
                                         parts == 2});
  const std::array given{&bands.second_lower, &bands.lower, &bands.diagonal, &bands.upper, &bands.second_upper};
  std::array<PlacedBand, 5> placed;
  for (int k = 0; k < 5; ++k) {
    placed.at(k) = place_band(problem_, k - 2, given.at(k)->layout(), parts);
    place.check_apart(sides.solution, {placed.at(k).blocks});
  }
  place.check_clear({placed[0].blocks, placed[1].blocks, placed[2].blocks, placed[3].blocks, placed[4].blocks});
  const Placed shift = place.shift(bands.shift.layout()).in_parts(parts);
  workspace.require(solving_bands, workspace_bytes_);
  Arrangement order(lines, sides.solution.steps);
  order.merge_planes({placed[0].blocks, placed[1].blocks, placed[2].blocks, placed[3].blocks, placed[4].blocks, shift,
                      sides.rhs, sides.solution, sides.status});

  const DefaultFloatingPoint environment;
  const BandLauncher<Exec, Real, parts> launcher(exec, launch_, shape_of(problem_), order.batch());
  typename Workspace<Exec>::Frame frame(workspace);
  char* const scratch = frame.template take<char*>(solving_bands, launcher.bytes()).data();
  for (Index slice = 0; slice < order.slices() && lines.systems() > 0; ++slice) {
    const Unknowns<Real> x = order.unknowns<Real>(sides, slice);
    BandedSystems<Real, parts> systems{x.batch,
                                       {},
                                       order.lines<const Real>(shift, slice),
                                       x.rhs,
                                       x.solution,
                                       x.status,
                                       block_axis < 0 ? 0 : rhs_steps.at(block_axis),
                                       block_axis < 0 ? 0 : x_steps.at(block_axis)};
    for (int k = 0; k < 5; ++k) {
      const auto& [blocks, block_row, block_column] = placed.at(k);
      systems.bands[k] = {order.lines<const Real>(blocks, slice), block_row, block_column,
                          blocks.lacks_corner ? std::max(2 - k, 0) : 0};
    }
    launcher.solve(systems, scratch);
  }
}

#define GEOKOS_INSTANTIATE(Exec)                            \
  template class BandedPlan<Exec, double>;                  \
  template class BandedPlan<Exec, float>;                   \
  template class BandedPlan<Exec, Kokkos::complex<double>>; \
  template class BandedPlan<Exec, Kokkos::complex<float>>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::tdma
