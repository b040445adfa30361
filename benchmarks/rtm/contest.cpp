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
std::function<void()> forward_of(RtmTrial<Exec>& trial) {
  return [&trial] { trial.plan.forward(trial.exec, trial.batch, trial.workspace); };
}

/// The arrays of the three products, for what a data assimilation varies.
template <class Exec>
struct Products {
  using Plan = rtm::Plan<Exec>;
  RtmTrial<Exec>& trial;
  std::vector<rtm::Input> inputs;
  rtm::Variables<typename Plan::Out> jacobians{}, gradients = trial.derivatives(false, inputs);
  rtm::Variables<typename Plan::In> increments{};
  typename Plan::Out change = trial.allocate(trial.channels);
  typename Plan::In weights =
      trial.upload(static_cast<std::size_t>(rtm::Input::emissivity), std::vector(trial.count* trial.channels, 1.0));

  Products(RtmTrial<Exec>& given, std::vector<rtm::Input> varied, bool with_jacobians)
      : trial(given), inputs(std::move(varied)) {
    if (with_jacobians) jacobians = trial.derivatives(true, inputs);
    for (const rtm::Input input : inputs)
      nth(increments, static_cast<std::size_t>(input)) = nth(trial.batch.profiles, static_cast<std::size_t>(input));
  }

  std::function<void()> jacobian() {
    return [this] { trial.plan.jacobian(trial.exec, trial.batch, jacobians, trial.workspace); };
  }
  std::function<void()> tangent_linear() {
    return [this] { trial.plan.tangent_linear(trial.exec, trial.batch, increments, change, trial.workspace); };
  }
  std::function<void()> adjoint() {
    return [this] { trial.plan.adjoint(trial.exec, trial.batch, weights, gradients, trial.workspace); };
  }
};

template <class Exec>
void time_atms(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  using enum rtm::Input;
  if (!contest.turns.only.empty() && !contest.turns.only.starts_with("atms,") && contest.turns.only != "atms") return;
  const rtm::Coefficients atms = rtm::built_in_coefficients("atms");
  const rtm::Scenes scenes(contest.profiles);
  RtmTrial fast(exec, atms, scenes, {.launch = contest.launch});
  RtmTrial single(exec, atms, scenes, {.single_precision = true, .launch = contest.launch});
  RtmTrial gemv(exec, atms, scenes, {.method = rtm::Method::gemv, .launch = contest.launch});
  Products products(fast,
                    {temperature, specific_humidity, surface_air_temperature, surface_specific_humidity,
                     skin_temperature, emissivity},
                    true);
  const auto [plain, in_single, by_gemv, jacobian, tangent_linear, adjoint] =
      best_in_turns(exec, contest.turns,
                    {{"atms", forward_of(fast)},
                     {"atms, single", forward_of(single)},
                     {"atms, gemv", forward_of(gemv)},
                     {"atms, Jacobians", products.jacobian()},
                     {"atms, tangent linear", products.tangent_linear()},
                     {"atms, adjoint", products.adjoint()}});
  result.rows.insert(result.rows.end(),
                     {{"atms", fast.count, plain, "gemv", by_gemv, NAN, {2700, 225e3}},
                      {"atms, single", fast.count, in_single, "double", plain, NAN, {2700, 225e3, true}},
                      {"atms, Jacobians", fast.count, jacobian, "forward", plain, NAN, {38e3, 610e3}},
                      {"atms, tangent linear", fast.count, tangent_linear, "forward", plain, NAN, {5400, 225e3}},
                      {"atms, adjoint", fast.count, adjoint, "forward", plain, NAN, {5400, 225e3}}});
}

struct CrtmCase {
  std::string instrument;
  bool has_sea;
  std::size_t fewer;  ///< times as few profiles
  double operations;  ///< of its regression and its exponentials
};

template <class Exec>
void time_crtms(const Exec& exec, const RtmContest& contest, const CrtmCase& one, BenchResult& result) {
  using enum rtm::Input;
  const std::string name = one.instrument + (one.has_sea ? ", sea" : "");
  if (!contest.turns.only.empty() && !contest.turns.only.starts_with(name)) return;
  const rtm::Scenes scenes(std::max<std::size_t>(contest.profiles / one.fewer, 1));
  RtmTrial trial(exec, rtm::built_in_coefficients(one.instrument), scenes,
                 {.switches = {.sea_surface = one.has_sea}, .launch = contest.launch});
  Products products(trial,
                    one.has_sea ? std::vector{temperature, specific_humidity, skin_temperature, surface_eastward_wind,
                                              surface_northward_wind}
                                : std::vector{temperature, specific_humidity, ozone, skin_temperature, emissivity},
                    true);
  const auto [plain, jacobian, tangent_linear, adjoint] =
      best_in_turns(exec, contest.turns,
                    {{name, forward_of(trial)},
                     {name + ", Jacobians", products.jacobian()},
                     {name + ", tangent linear", products.tangent_linear()},
                     {name + ", adjoint", products.adjoint()}});
  const auto channels = static_cast<double>(trial.channels);
  const Work least{2500 + 8 * channels, one.operations};
  result.rows.insert(
      result.rows.end(),
      {{name, trial.count, plain, "", NAN, NAN, least},
       {name + ", Jacobians", trial.count, jacobian, "forward", plain, NAN, {1600 * channels, one.operations}},
       {name + ", tangent linear", trial.count, tangent_linear, "forward", plain, NAN, least},
       {name + ", adjoint", trial.count, adjoint, "forward", plain, NAN, least}});
}

template <class Exec>
void time_hyperspectral(const Exec& exec, const RtmContest& contest, BenchResult& result) {
  const std::string name = "synthetic, 8,461 channels, single";
  if (!contest.turns.only.empty() && !contest.turns.only.starts_with(name)) return;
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
  using enum rtm::Input;
  Products derivatives(trial, {temperature, specific_humidity, ozone, skin_temperature}, false);
  const auto [ours, tangent_linear, adjoint, by_gemv, theirs] =
      best_in_turns(exec, contest.turns,
                    {{name, forward_of(trial)},
                     {name + ", tangent linear", derivatives.tangent_linear()},
                     {name + ", adjoint", derivatives.adjoint()},
                     {"gemv", forward_of(gemv)},
                     {"sgemm", [&] { has_peer ? sgemm() : void(); }}});
  result.rows.push_back({name, trial.count, ours, "gemv",
                         by_gemv * static_cast<double>(trial.count) / static_cast<double>(gemv.count), NAN, least});
  if (has_peer && !std::isnan(theirs))
    result.rows.push_back({name, trial.count, ours, "sgemm alone", theirs, NAN, least});
  result.rows.push_back({name + ", tangent linear", trial.count, tangent_linear, "forward", ours, NAN, least});
  result.rows.push_back({name + ", adjoint", trial.count, adjoint, "forward", ours, NAN, least});
  result.notes.push_back(has_peer ? "sgemm is from " + library
                         : sgemm  ? "sgemm has one thread, so it is timed on the serial back end"
                                  : library + " is not installed, so sgemm was not timed");
}

}  // namespace

BenchResult run_rtm_contest(const RtmContest& contest) {
  BenchResult result{"profiles", concat("generated profiles, each on 101 levels of its own, with refraction; best of ",
                                        contest.turns.repeats)};
  with_backend(contest.backend, [&](const auto& exec) {
    time_atms(exec, contest, result);
    for (const CrtmCase& one :
         {CrtmCase{"atms_npp", true, 1, 370e3}, {"hirs4_n19", false, 1, 390e3}, {"airs281_aqua", false, 8, 10e6}})
      time_crtms(exec, contest, one, result);
    time_hyperspectral(exec, contest, result);
  });
  return result;
}

}  // namespace geokos::driver
