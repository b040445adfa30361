// The classic form of the hot loop is a matrix-vector product over all channels, for each profile and layer. A chunk's
// profiles together make that one matrix product for each layer, which Kokkos Kernels gives to BLAS or cuBLAS if it
// can.

#include "schedule.hpp"

#ifdef GEOKOS_WITH_KOKKOS_KERNELS
#include <KokkosBlas3_gemm.hpp>
#endif

namespace geokos::rtm {

#ifdef GEOKOS_WITH_KOKKOS_KERNELS
namespace {

/// Copies the predictors into matrices of (column, profile): one for each segment of each layer, without gaps.
template <class Real>
struct FormMatrices {
  Model model;
  Chunk chunk;
  Real* matrices;

  [[nodiscard]] GEOKOS_INLINE Real* matrix(int layer, const Segment& segment) const {
    return matrices + (static_cast<std::size_t>(layer) * model.columns + segment.first) * chunk.count;
  }

  GEOKOS_INLINE void operator()(std::size_t layer, std::size_t i) const {
    const Real* const from = static_cast<const Real*>(chunk.predictors) +
                             chunk.predictor_place(model, static_cast<int>(i), static_cast<int>(layer));
    for (int s = 0; s < model.segment_count; ++s) {
      const Segment& segment = model.segments[s];
      Real* const to = matrix(static_cast<int>(layer), segment) + i * (segment.end - segment.first);
      for (int column = segment.first; column < segment.end; ++column)
        to[column - segment.first] = from[column * chunk.column_stride()];
    }
  }
};

template <class Real, class Exec>
void multiply_layers(const Tasks<Exec>& tasks, const Model& model, std::span<const Segment> segments,
                     const Chunk& chunk) {
  using Matrix = Kokkos::View<Real**, Kokkos::LayoutLeft, Kokkos::Device<Exec, typename Exec::memory_space>,
                              Kokkos::MemoryUnmanaged>;
  Real* const sums = static_cast<Real*>(chunk.sums);
  const FormMatrices<Real> predictors{model, chunk, sums + chunk.sum_place(model, 0, model.layers(), 0)};
  tasks.each("geokos::rtm::form_matrices", model.layers(), chunk.count, predictors);
  // Before 3.5, Kokkos Kernels works on the default instance alone.
  constexpr bool takes_instance = KOKKOS_VERSION >= 30500;
  if (!takes_instance) compat::fence(tasks.exec(), "geokos::rtm::gemm");
  for (int layer = 0; layer < model.layers(); ++layer) {
    for (int s = 0; s < model.segment_count; ++s) {
      const int columns = segments[s].end - segments[s].first;
      const Matrix a(const_cast<Real*>(model.coefficients_of<Real>(0, layer)) + segments[s].first * model.width,
                     model.width, columns);
      const Matrix b(predictors.matrix(layer, segments[s]), columns, chunk.count);
      const Matrix c(sums + chunk.sum_place(model, 0, layer, s), model.width, chunk.count);
      if (columns == 0) continue;
      checked_launch<Exec>("geokos::rtm::gemm", [&] {
#if KOKKOS_VERSION >= 30500
        KokkosBlas::gemm(tasks.exec(), "N", "N", Real{1}, a, b, Real{0}, c);
#else
        KokkosBlas::gemm("N", "N", Real{1}, a, b, Real{0}, c);
#endif
      });
    }
  }
  if (!takes_instance) compat::fence(Exec(), "geokos::rtm::gemm");
}

}  // namespace

template <class Exec>
void enqueue_gemv(const Tasks<Exec>& tasks, const Model& model, std::span<const Segment> segments, const Chunk& chunk) {
  model.single_precision ? multiply_layers<float>(tasks, model, segments, chunk)
                         : multiply_layers<double>(tasks, model, segments, chunk);
}
#else
template <class Exec>
void enqueue_gemv(const Tasks<Exec>& /*tasks*/, const Model& /*model*/, std::span<const Segment> /*segments*/,
                  const Chunk& /*chunk*/) {
  fail("geokos::rtm: the method 'gemv' needs Kokkos Kernels, and this geokos was built without; use 'fast'");
}
#endif

#define GEOKOS_INSTANTIATE_GEMV(Exec) \
  template void enqueue_gemv(const Tasks<Exec>&, const Model&, std::span<const Segment>, const Chunk&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_GEMV)

}  // namespace geokos::rtm
