#include "contest.hpp"

#include "geokos/core/dispatch.hpp"
#include "geokos/core/shared_library.hpp"
#include "nvidia/peers.hpp"
#include "timing.hpp"
#include "trial.hpp"

namespace geokos::driver {
namespace {

/// OpenBLAS on one thread: a call for each layer. Empty if it is not installed.
std::function<void()> host_product_peer(const LayerProducts& m, std::string& library) {
  const SharedLibrary blas{"libopenblas.so.0"};
  library = blas.name();
  if (!blas) return {};
  library += concat(", with its kernels for ", blas.function<const char*()>("openblas_get_corename")());
  blas.function<void(int)>("openblas_set_num_threads")(1);
  using Function =
      void(const char*, const char*, const int*, const int*, const int*, const float*, const float*, const int*,
           const float*, const int*, const float*, float*, const int*, std::size_t, std::size_t);
  return [m, sgemm = blas.function<Function>("sgemm_")] {
    const float one = 1;
    const float zero = 0;
    for (std::ptrdiff_t layer = 0; layer < m.layers; ++layer) {
      sgemm("N", "N", &m.rows, &m.columns, &m.inner, &one, m.left + layer * m.rows * m.inner, &m.rows,
            m.right + layer * m.inner * m.columns, &m.inner, &zero, m.products, &m.rows, 1, 1);
    }
  };
}

template <class Exec>
void time_atms(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  const rtm::Coefficients atms = rtm::built_in_coefficients("atms");
  const rtm::Scenes scenes(contest.profiles);
  RtmTrial fast(exec, atms, scenes, {.launch = contest.launch});
  RtmTrial single(exec, atms, scenes, {.single_precision = true, .launch = contest.launch});
  RtmTrial gemv(exec, atms, scenes, {.method = rtm::Method::gemv, .launch = contest.launch});
  const auto jacobians = fast.derivatives(true, false);
  const auto gradients = fast.derivatives(false, false);
  const auto weights =
      fast.upload(static_cast<std::size_t>(rtm::Input::emissivity), std::vector(fast.count * fast.channels, 1.0));
  const auto forward = [&](auto& trial) { return [&] { trial.plan.forward(exec, trial.batch, trial.workspace); }; };
  const auto [plain, in_single, by_gemv, jacobian, adjoint] = best_in_turns(
      exec, contest.turns,
      {{"atms", forward(fast)},
       {"atms, single", forward(single)},
       {"atms, gemv", forward(gemv)},
       {"atms, Jacobians", [&] { fast.plan.jacobian(exec, fast.batch, jacobians, fast.workspace); }},
       {"atms, adjoint", [&] { fast.plan.adjoint(exec, fast.batch, weights, gradients, fast.workspace); }}});
  result.rows.insert(result.rows.end(),
                     {{"atms", fast.count, plain, "gemv", by_gemv, NAN, {2700, 225e3}},
                      {"atms, single", fast.count, in_single, "double", plain, NAN, {2700, 225e3, true}},
                      {"atms, Jacobians", fast.count, jacobian, "forward", plain, NAN, {38e3, 610e3}},
                      {"atms, adjoint", fast.count, adjoint, "forward", plain, NAN, {5400, 225e3}}});
}

template <class Exec>
void time_hyperspectral(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  const std::string name = "synthetic, 8,461 channels, single";
  if (!contest.turns.wants(name)) return;
  const rtm::Scenes scenes(std::max<std::size_t>(contest.profiles / 8, 1));
  const rtm::Coefficients coefficients = rtm::synthetic_hyperspectral();
  RtmTrial trial(exec, coefficients, scenes, {.single_precision = true, .launch = contest.launch});
  RtmTrial gemv(exec, coefficients,
                rtm::Scenes(std::min<std::size_t>(scenes.count, runs_on_host<Exec> ? 64 : scenes.count)),
                {.method = rtm::Method::gemv, .single_precision = true, .launch = contest.launch});
  // The peer does the dot products alone.
  constexpr std::size_t layers = 100, predictors = 36;
  const Buffer<float, Exec> left(exec, std::vector(layers * rtm::iasi_channels * predictors, 0.5F));
  const Buffer<float, Exec> right(exec, std::vector(layers * predictors * scenes.count, 0.25F));
  const Buffer<float, Exec> products(rtm::iasi_channels * scenes.count);
  const LayerProducts matrices{
      left.data(), right.data(), products.data(), rtm::iasi_channels, predictors, static_cast<int>(scenes.count),
      layers};
  std::string library;
  const auto sgemm = runs_on_host<Exec> ? host_product_peer(matrices, library) : gpu_product_peer(matrices, library);
  const bool has_peer = sgemm && contest.backend != Backend::openmp;
  constexpr Work least{70e3, 85e6, true};
  const auto [ours, by_gemv, theirs] =
      best_in_turns(exec, contest.turns,
                    {{name, [&] { trial.plan.forward(exec, trial.batch, trial.workspace); }},
                     {"gemv", [&] { gemv.plan.forward(exec, gemv.batch, gemv.workspace); }},
                     {"sgemm", [&] { has_peer ? sgemm() : void(); }}});
  result.rows.push_back({name, trial.count, ours, "gemv",
                         by_gemv * static_cast<double>(trial.count) / static_cast<double>(gemv.count), NAN, least});
  if (has_peer && !std::isnan(theirs))
    result.rows.push_back({name, trial.count, ours, "sgemm alone", theirs, NAN, least});
  result.notes.push_back(has_peer ? "sgemm is from " + library
                         : sgemm  ? "sgemm has one thread, so it is timed on the serial back end"
                                  : library + " is not installed, so sgemm was not timed");
}

}  // namespace

BenchResult run_rtm_contest(const RtmContest& contest) {
  BenchResult result{"profiles", concat("generated profiles, each on 101 levels of its own, with refraction; best of ",
                                        contest.turns.repeats)};
  with_backend(contest.backend, [&](const auto& exec) {
    if (contest.turns.only.empty() || contest.turns.only.starts_with("atms")) time_atms(exec, contest, result);
    time_hyperspectral(exec, contest, result);
  });
  return result;
}

}  // namespace geokos::driver
