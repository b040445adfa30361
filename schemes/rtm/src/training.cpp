// Trains coefficients with RTTOV's predictors 7: it fits them to line-by-line transmittances (regression.hpp), and
// measures their error in brightness temperature on profiles that took no part in the fit.

#include "geokos/core/buffer.hpp"
#include "geokos/rtm.hpp"
#include "regression.hpp"
#include "training_set.hpp"

namespace geokos::rtm {
namespace {

/// The fast model on host arrays, along plane-parallel paths that end at the last level.
template <class Exec>
class Simulation {
 public:
  Simulation(const Exec& exec, const Coefficients& coefficients, const Atmospheres& all, const Views& views,
             const Launch& launch)
      : exec_(exec),
        plan_(exec, coefficients, {.switches = {false, true, false, false}, .launch = launch}),
        paths_(views.secants.size()),
        views_(paths_ / all.count()),
        levels_(all.levels),
        status_(paths_) {
    const auto rows = [&](const std::vector<double>& given) -> In {
      const std::size_t width = given.size() / all.count();
      if (width == 0) return {};
      std::vector<double> values(paths_ * width);
      for (std::size_t n = 0; n < values.size(); ++n) values[n] = given[n / width / views_ * width + n % width];
      return c_order_array<Exec>(uploads_.add(exec, values), paths_, width);
    };
    const auto each = [&](const auto& value_of) -> In {
      std::vector<double> values(paths_);
      for (std::size_t path = 0; path < paths_; ++path) values[path] = value_of(path);
      return c_order_array<Exec>(uploads_.add(exec, values), paths_);
    };
    const auto lowest = [&](const std::vector<double>& given, double least, double greatest) {
      return each(
          [&](std::size_t path) { return std::clamp(given[(path / views_ + 1) * levels_ - 1], least, greatest); });
    };
    const In air = lowest(all.temperature, 0, HUGE_VAL);
    const In zero = each([](std::size_t) { return 0.0; });
    profiles_ =
        Profiles<In>{.pressure = rows(all.pressure),
                     .temperature = rows(all.temperature),
                     .specific_humidity = rows(all.specific_humidity),
                     .ozone = rows(all.ozone),
                     .surface_pressure = lowest(all.pressure, 400e2, 1100e2),
                     .surface_air_temperature = air,
                     .surface_specific_humidity = lowest(all.specific_humidity, 0, 1),
                     .skin_temperature = views.skin_temperature.empty() ? air : each([&](std::size_t path) {
                       return views.skin_temperature[path / views_];
                     }),
                     .emissivity = rows(views.emissivity.empty() ? std::vector(all.count(), 1.0) : views.emissivity),
                     .surface_altitude = zero,
                     .zenith_angle = each([&](std::size_t path) { return std::acos(1 / views.secants[path]); }),
                     .latitude = zero};
  }

  [[nodiscard]] std::size_t predictor_count() const { return plan_.predictor_count(); }

  /// One result, in C order. It has no third axis if `inner` is 0.
  Buffer<double, Exec> run(Array<double, Exec> Results<Array<double, Exec>>::* which, std::size_t middle,
                           std::size_t inner) const {
    const Buffer<double, Exec> values(paths_ * middle * std::max<std::size_t>(inner, 1));
    typename Plan<Exec>::Batch batch{profiles_, {}, {status_.data(), 1, paths_, {1}}};
    batch.results.*which = c_order_array<Exec>(values.data(), paths_, middle, inner);
    Workspace workspace(exec_, plan_.workspace_bytes(paths_, levels_));
    plan_.forward(exec_, batch, workspace);
    for (std::size_t path = 0; const Status& status : status_.download(exec_)) {
      if (status.fault != Fault::none) fail("training ", describe(status, path / views_));
      ++path;
    }
    return values;
  }

 private:
  using In = Array<const double, Exec>;

  const Exec& exec_;
  Plan<Exec> plan_;
  std::size_t paths_, views_, levels_;
  Buffer<Status, Exec> status_;
  Uploads<Exec> uploads_;
  Profiles<In> profiles_;
};

Views at_every_secant(const TrainingSet& set) {
  Views views{};
  for (std::size_t n = 0; n < set.atmospheres.count(); ++n)
    views.secants.insert(views.secants.end(), set.secants.begin(), set.secants.end());
  return views;
}

template <class Exec>
Coefficients fit(const Exec& exec, const TrainingSet& set, const TrainingOptions& options) {
  const Views views = at_every_secant(set);
  if (views.secants.size() < 2 * fewest_samples)
    fail("the fit has ", set.atmospheres.count(), " profiles at ", set.secants.size(), " secants; expected at least ",
         2 * fewest_samples, " paths");
  Coefficients coefficients = blank_coefficients(set);
  const std::size_t layers = coefficients.layers();
  const std::size_t channels = coefficients.channels.size();
  const Simulation simulation(exec, coefficients, set.atmospheres, views, options.launch);
  const auto predictors =
      simulation.run(&Results<Array<double, Exec>>::predictors, simulation.predictor_count(), layers);
  std::vector<Buffer<double, Exec>> transmittances;
  transmittances.reserve(set.transmittances.size());
  for (const std::vector<double>& values : set.transmittances) transmittances.emplace_back(exec, values);
  for (std::size_t gas = 0, first_column = 0; gas < transmittances.size(); ++gas) {
    options.checkpoint();
    std::vector<double>& values = coefficients.gases[gas].values;
    const std::size_t columns = values.size() / channels / layers;
    const Buffer<double, Exec> found(values.size());
    const Buffer<double, Exec> factors(padded_leading(layers) * columns * columns * channels);
    const FitGas kernel{static_cast<int>(layers),
                        static_cast<int>(channels),
                        static_cast<int>(views.secants.size()),
                        static_cast<int>(columns),
                        static_cast<int>(simulation.predictor_count()),
                        predictors.data() + first_column * layers,
                        transmittances[gas].data(),
                        gas > 0 ? transmittances[gas - 1].data() : nullptr,
                        transmittances.back().data(),
                        found.data(),
                        {factors.data(), padded_leading(layers)}};
    Tasks(exec, options.launch).template packs<Pack<double, 8>>("geokos::rtm::fit_gas", layers, channels, kernel);
    const std::vector<double> by_column = found.download(exec);
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = by_column[(n / columns / layers * columns + n % columns) * layers + n / columns % layers];
    first_column += columns;
  }
  return coefficients;
}

void check_options(const TrainingOptions& options) {
  if (!(options.held_out_share >= 0 && options.held_out_share < 1))
    fail("geokos::rtm::train: held_out_share is ", options.held_out_share, "; expected 0 or more, and under 1");
}

template <class Exec>
Misfit compare_with_line_by_line(const Exec& exec, std::span<const Passband> passbands,
                                 const Coefficients& coefficients, const TrainingOptions& options) {
  const auto count =
      static_cast<std::size_t>(std::round(options.held_out_share * static_cast<double>(options.profiles)));
  if (count == 0) return {};
  const Atmospheres others = terrain_following_atmospheres(count, ~options.seed);
  Views views{};
  Random random(options.seed + 1);
  for (std::size_t profile = 0; profile < count; ++profile) {
    views.secants.push_back(random.uniform(1, 2));
    views.skin_temperature.push_back(others.temperature[(profile + 1) * others.levels - 1] + random.uniform(-5, 5));
    views.emissivity.insert(views.emissivity.end(), passbands.size(), random.uniform(0.6, 1));
  }
  const Simulation simulation(exec, coefficients, others, views, options.launch);
  return compare(
      simulation.run(&Results<Array<double, Exec>>::brightness_temperature, passbands.size(), 0).download(exec),
      line_by_line(exec, passbands, others, views, options.launch).brightness_temperature, passbands.size(), count);
}

}  // namespace

template <class Exec>
Trained train(const Exec& exec, std::span<const Passband> passbands, const TrainingOptions& options) {
  const DefaultFloatingPoint environment;
  check_options(options);
  TrainingSet set{
      {"microwave sounder"}, training_atmospheres(options.profiles, options.seed), {1, 1.25, 1.5, 1.75, 2, 2.25}, {}};
  for (const Passband& passband : passbands) {
    constexpr double light_speed = 2.99792458e10;  // [cm s-1]
    set.instrument.channels.push_back(
        {static_cast<int>(set.instrument.channels.size()) + 1, passband.centre / light_speed});
  }
  Atmospheres dry = set.atmospheres;
  std::ranges::fill(dry.specific_humidity, 0);
  Views views = at_every_secant(set);
  views.sublayers = 2;
  for (const Atmospheres* air : {&dry, &set.atmospheres}) {
    options.checkpoint();
    set.transmittances.push_back(line_by_line(exec, passbands, *air, views, options.launch).transmittance);
  }
  Trained trained{fit(exec, set, options), {}};
  trained.held_out = compare_with_line_by_line(exec, passbands, trained.coefficients, options);
  return trained;
}

template <class Exec>
Trained train(const Exec& exec, const TrainingSet& set, const TrainingOptions& options) {
  const DefaultFloatingPoint environment;
  check_options(options);
  check(set);
  // So that a bad profile is named by its place in the whole set.
  Simulation(exec, blank_coefficients(set), set.atmospheres, {std::vector(set.atmospheres.count(), 1.0)},
             options.launch)
      .run(&Results<Array<double, Exec>>::path_secant, set.atmospheres.levels - 1, 0);
  const auto [fitted, others] = hold_out(set, options.held_out_share);
  Trained trained{fit(exec, fitted, options), {}};
  if (others.atmospheres.count() == 0) return trained;
  const std::size_t channels = set.instrument.channels.size();
  const Simulation simulation(exec, trained.coefficients, others.atmospheres, at_every_secant(others), options.launch);
  const auto transmittances =
      simulation.run(&Results<Array<double, Exec>>::transmittance, channels, set.atmospheres.levels);
  trained.held_out =
      compare(black_surface_temperatures(others, transmittances.download(exec)),
              black_surface_temperatures(others, others.transmittances.back()), channels, others.atmospheres.count());
  return trained;
}

#define GEOKOS_INSTANTIATE_TRAIN(Exec)                                                    \
  template Trained train(const Exec&, std::span<const Passband>, const TrainingOptions&); \
  template Trained train(const Exec&, const TrainingSet&, const TrainingOptions&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_TRAIN)

}  // namespace geokos::rtm
