#include "contest.hpp"

#include "geokos/core/dispatch.hpp"
#include "geokos/core/shared_library.hpp"
#include "timing.hpp"
#include "trial.hpp"

namespace geokos::app {
namespace {

/// The dot products of the hyperspectral case alone, by OpenBLAS on one thread: a call for each layer, into one buffer.
class Sgemm {
 public:
  explicit Sgemm(std::size_t profiles) : profiles_(static_cast<int>(profiles)) {
    if (library_) library_.function<void(int)>("openblas_set_num_threads")(1);
  }
  explicit operator bool() const { return static_cast<bool>(library_); }
  [[nodiscard]] std::string kernels() const { return library_.function<const char*()>("openblas_get_corename")(); }

  void operator()() {
    using Function =
        void(const char*, const char*, const int*, const int*, const int*, const float*, const float*, const int*,
             const float*, const int*, const float*, float*, const int*, std::size_t, std::size_t);
    auto* const sgemm = library_.function<Function>("sgemm_");
    const float one = 1;
    const float zero = 0;
    for (std::ptrdiff_t layer = 0; layer < layers; ++layer) {
      sgemm("N", "N", &channels, &profiles_, &columns, &one, &coefficients_[layer * channels * columns], &channels,
            &predictors_[layer * columns * profiles_], &columns, &zero, depths_.data(), &channels, 1, 1);
    }
  }

 private:
  static constexpr int channels = iasi_channels, layers = 100, columns = 36;
  SharedLibrary library_{"libopenblas.so.0"};
  int profiles_;
  std::vector<float> coefficients_ = std::vector(std::size_t{layers} * channels * columns, 0.5F);
  std::vector<float> predictors_ = std::vector(std::size_t{layers} * columns * profiles_, 0.25F);
  std::vector<float> depths_ = std::vector<float>(std::size_t{channels} * profiles_);
};

template <class Exec>
void time_atms(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  const rtm::Coefficients atms = rtm::built_in_coefficients("atms");
  const Scenes scenes(contest.profiles);
  RtmTrial fast(exec, atms, scenes, {.launch = contest.launch});
  RtmTrial single(exec, atms, scenes, {.single_precision = true, .launch = contest.launch});
  RtmTrial gemv(exec, atms, scenes, {.method = rtm::Method::gemv, .launch = contest.launch});
  const auto jacobians = fast.derivatives(true, false);
  const auto gradients = fast.derivatives(false, false);
  const auto weights =
      fast.upload(static_cast<std::size_t>(rtm::Input::emissivity), std::vector(fast.count * fast.channels, 1.0));
  const auto forward = [&](auto& trial) { return [&] { trial.plan.forward(exec, trial.batch, trial.workspace); }; };
  const auto [plain, in_single, by_gemv, jacobian, adjoint] = best_in_turns(
      exec, contest.repeats, contest.checkpoint, forward(fast), forward(single), forward(gemv),
      [&] { fast.plan.jacobian(exec, fast.batch, jacobians, fast.workspace); },
      [&] { fast.plan.adjoint(exec, fast.batch, weights, gradients, fast.workspace); });
  result.rows.insert(result.rows.end(), {{"atms", fast.count, plain, "gemv", by_gemv},
                                         {"atms, single", fast.count, in_single, "double", plain},
                                         {"atms, Jacobians", fast.count, jacobian, "forward", plain},
                                         {"atms, adjoint", fast.count, adjoint, "forward", plain}});
}

template <class Exec>
void time_hyperspectral(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  const Scenes scenes(std::max<std::size_t>(contest.profiles / 8, 1));
  const rtm::Coefficients coefficients = synthetic_hyperspectral();
  RtmTrial trial(exec, coefficients, scenes, {.single_precision = true, .launch = contest.launch});
  RtmTrial gemv(exec, coefficients, Scenes(runs_on_host<Exec> ? 8 : scenes.count),
                {.method = rtm::Method::gemv, .single_precision = true, .launch = contest.launch});
  Sgemm sgemm(scenes.count);
  const bool has_peer = sgemm && contest.backend == Backend::serial;
  const auto [ours, by_gemv, theirs] = best_in_turns(
      exec, contest.repeats, contest.checkpoint, [&] { trial.plan.forward(exec, trial.batch, trial.workspace); },
      [&] { gemv.plan.forward(exec, gemv.batch, gemv.workspace); }, [&] { has_peer ? sgemm() : void(); });
  const std::string name = "synthetic, 8,461 channels, single";
  result.rows.push_back(
      {name, trial.count, ours, "gemv", by_gemv * static_cast<double>(trial.count) / static_cast<double>(gemv.count)});
  if (has_peer) result.rows.push_back({name, trial.count, ours, "sgemm alone", theirs});
  result.notes.push_back(has_peer ? "sgemm ran OpenBLAS's kernels for " + sgemm.kernels()
                                  : "sgemm is timed on the serial back end, if OpenBLAS is installed");
}

}  // namespace

BenchResult run_rtm_contest(const RtmContest& contest) {
  BenchResult result{"profiles", concat("generated profiles, each on 101 levels of its own, with refraction; best of ",
                                        contest.repeats)};
  with_backend(contest.backend, [&](const auto& exec) {
    time_atms(exec, contest, result);
    time_hyperspectral(exec, contest, result);
  });
  return result;
}

}  // namespace geokos::app
