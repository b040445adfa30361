// The classic form of the hot loop: a matrix-vector product over all channels, for each profile and layer.

#include "schedule.hpp"

#ifdef GEOKOS_WITH_KOKKOS_KERNELS
#if KOKKOS_VERSION >= 40000  // Kokkos Kernels, which shares its version, then moved the function
#include <KokkosBlas_util.hpp>
// Until 4.5 this header needs the one above, and does not include it.
#include <KokkosBlas2_team_gemv.hpp>
namespace blas = KokkosBlas;
#else
#include <KokkosBatched_Gemv_Decl.hpp>
#include <KokkosBatched_Gemv_Team_Impl.hpp>
namespace blas = KokkosBatched;
#endif
#endif

namespace geokos::rtm {

#ifdef GEOKOS_WITH_KOKKOS_KERNELS
namespace {

/// The kernel of the matrix-vector products. Neighbouring teams share a matrix of coefficients.
template <class Real>
struct BatchedGemv {
  Model model;
  Chunk chunk;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& member) const {
    using Space = typename Member::execution_space;
    using Matrix = Kokkos::View<Real**, Kokkos::LayoutStride, Space, Kokkos::MemoryUnmanaged>;
    using Vector = Kokkos::View<Real*, Kokkos::LayoutStride, Space, Kokkos::MemoryUnmanaged>;
    const int i = member.league_rank() % chunk.count;
    const int layer = member.league_rank() / chunk.count;
    for (int s = 0; s < model.segment_count; ++s) {
      const int first = model.segments[s].first;
      const int columns = model.segments[s].end - first;
      const Matrix coefficients(const_cast<Real*>(model.coefficients_of<Real>(0, layer)) + first * model.width,
                                Kokkos::LayoutStride(model.width, 1, columns, model.width));
      const Vector predictors(
          static_cast<Real*>(chunk.predictors) + chunk.predictor_place(model, i, layer) + first * chunk.column_stride(),
          Kokkos::LayoutStride(columns, chunk.column_stride()));
      const Vector sums(static_cast<Real*>(chunk.sums) + Chunk::sum_place(model, i, layer, s),
                        Kokkos::LayoutStride(model.width, 1));
      using Gemv = blas::TeamGemv<Member, blas::Trans::NoTranspose, blas::Algo::Gemv::Unblocked>;
      Gemv::invoke(member, Real{1}, coefficients, predictors, Real{0}, sums);
    }
  }
};

}  // namespace

template <class Exec>
void enqueue_gemv(const Exec& exec, const Model& model, const Chunk& chunk) {
  const Kokkos::TeamPolicy<Exec, TeamBound> policy(exec, chunk.count * model.layers(),
                                                   runs_on_host<Exec> ? 1 : std::min(model.width, 128));
  if (model.single_precision) return detail::launch("geokos::rtm::gemv", policy, BatchedGemv<float>{model, chunk});
  detail::launch("geokos::rtm::gemv", policy, BatchedGemv<double>{model, chunk});
}
#else
template <class Exec>
void enqueue_gemv(const Exec& /*exec*/, const Model& /*model*/, const Chunk& /*chunk*/) {
  fail("geokos::rtm: the method 'gemv' needs Kokkos Kernels, and this geokos was built without; use 'fast'");
}
#endif

#define GEOKOS_INSTANTIATE_GEMV(Exec) template void enqueue_gemv(const Exec&, const Model&, const Chunk&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_GEMV)

}  // namespace geokos::rtm
