#include "geokos/transport/sampler.hpp"

#include <utility>

#include "geokos/core/constants.hpp"
#include "geokos/core/error.hpp"
#include "geokos/transport/levels.hpp"

namespace geokos::transport {
namespace {

/// The integral up to x of the triangle that is 1 at 0, and 0 beyond -1 and 1.
double triangle_up_to(double x) {
  const double rest = std::max(1 - std::abs(x), 0.0);
  return x < 0 ? rest * rest / 2 : 1 - rest * rest / 2;
}

}  // namespace

void Observation::check() const {
  const auto require = [](bool holds, std::string_view name, double value, std::string_view expected) {
    if (!holds) fail("its ", name, " is ", std::isnan(value) ? "missing" : concat(value), "; expected ", expected);
  };
  require(std::abs(time) < 1e13, "time", time, "a date");
  require(std::abs(latitude) <= 90, "latitude", latitude, "-90 to 90 degrees");
  require(std::abs(longitude) <= 360, "longitude", longitude, "-360 to 360 degrees");
  require(duration == 0 || (duration >= 1e-3 && duration < 1e13), "mean's length", duration / units::hour,
          "0 hours, or a millisecond or more");
  require(!(pressure <= 0 || pressure > 120'000), "pressure", pressure, "over 0 and up to 120000 Pa");
  require(!(height < -100 || height > 2e5), "height", height, "metres above the ground");
  if (!std::isnan(pressure) && !std::isnan(height)) fail("it has a pressure and a height; expected one of them");
  if (pressures.size() != weights.size())
    fail("it has ", pressures.size(), " pressures and ", weights.size(), " weights; expected one of each for a level");
  for (std::size_t k = 0; k < pressures.size(); ++k) {
    require(pressures[k] >= 0 && pressures[k] <= 120'000, "level's pressure", pressures[k], "0 to 120000 Pa");
    require(std::abs(weights[k]) < 1e3, "level's weight", weights[k], "a share of the column");
  }
  if (!pressures.empty())
    require(std::ranges::max(pressures) > 10'000, "lowest level", std::ranges::max(pressures), "the ground's, in Pa");
}

/// One cell's column, from the carried air and the window's humidity and temperature.
class Sampler::Column {
 public:
  Column(const Sampler& sampler, std::size_t window, std::size_t cell, Values mass)
      : is_case_(!sampler.windows_.header().case_name.empty()), gravity_(sampler.columns_.gravity) {
    const CellRows humidity = sampler.windows_.section(window, "specific_humidity"),
                   temperature = sampler.windows_.section(window, "temperature");
    interfaces_.push_back(sampler.columns_.levels.a[0]);
    for (std::size_t k = 0; k < mass.size(); ++k) {
      const double vapour = humidity.size() > 0 ? humidity(k, cell) : 0,
                   share = sampler.windows_.header().is_dry ? 1 - vapour : 1;
      interfaces_.push_back(interfaces_.back() + mass[k] * gravity_ / sampler.columns_.areas[cell] / share);
      constexpr Constants air;
      if (temperature.size() > 0)
        scale_heights_.push_back(temperature(k, cell) / gravity_ *
                                 (air.dry_air_gas_constant * (1 - vapour) + air.vapour_gas_constant * vapour));
    }
  }

  [[nodiscard]] std::size_t layer_of(const Observation& point) const {
    const std::size_t lowest = interfaces_.size() - 2;
    if (std::isnan(point.pressure) && std::isnan(point.height)) return lowest;
    if (!std::isnan(point.pressure)) return layer_at(point.pressure);
    if (scale_heights_.empty())
      return layer_at(interfaces_.back() * (is_case_ ? case_pressure_share : standard_pressure_share)(point.height));
    std::size_t k = lowest;
    for (double top = 0; k > 0; --k) {
      top += scale_heights_[k] * std::log(interfaces_[k + 1] / interfaces_[k]);
      if (point.height < top) break;
    }
    return k;
  }

  /// The model is linear in pressure between the layers' middles, which are scaled to the sounding's surface.
  [[nodiscard]] std::vector<double> weights_of(const Observation& sounding) const {
    const double scale = std::ranges::max(sounding.pressures) / interfaces_.back();
    std::vector<double> middles(interfaces_.size() - 1), weights(middles.size());
    for (std::size_t k = 0; k < middles.size(); ++k) middles[k] = scale * (interfaces_[k] + interfaces_[k + 1]) / 2;
    for (std::size_t n = 0; n < sounding.pressures.size(); ++n) {
      const double pressure = std::clamp(sounding.pressures[n], middles.front(), middles.back());
      const std::size_t below = std::ranges::lower_bound(middles, pressure) - middles.begin();
      const double up = below == 0 ? 0 : (middles[below] - pressure) / (middles[below] - middles[below - 1]);
      weights[below] += sounding.weights[n] * (1 - up);
      if (below > 0) weights[below - 1] += sounding.weights[n] * up;
    }
    return weights;
  }

 private:
  [[nodiscard]] std::size_t layer_at(double pressure) const {
    return std::lower_bound(interfaces_.begin() + 1, interfaces_.end() - 1, pressure) - interfaces_.begin() - 1;
  }

  bool is_case_;
  double gravity_;
  std::vector<double> interfaces_, scale_heights_;
};

Sampler::Sampler(const Windows& windows, std::span<const Observation> observations)
    : windows_(windows), observations_(observations), columns_(air_of(windows.header(), windows.share())) {
  const Globe globe = globe_of(windows.header());
  for (std::size_t n = 0; n < observations.size(); ++n) {
    const Observation& each = observations[n];
    naming(concat("observation ", n), [&] { each.check(); });
    cells_.push_back(globe.cell_at(each.longitude, each.latitude) - windows.share().cells.first);
    if (!is_own(n) || !is_in_run(n)) continue;
    const ItemRange needed = windows_of(n);
    for (std::size_t window = needed.first; window < needed.end(); ++window) by_window_[window].push_back(n);
  }
}

bool Sampler::is_within(const Observation& observation, const io::WindowHeader& run) {
  return observation.time - observation.duration / 2 >= run.start &&
         observation.time + observation.duration / 2 <= run.end();
}

ItemRange Sampler::windows_of(std::size_t n) const {
  const io::WindowHeader& run = windows_.header();
  const auto window_at = [&](double offset) {
    return std::min(static_cast<std::size_t>((observations_[n].time + offset - run.start) / run.duration),
                    run.windows - 1);
  };
  const std::size_t first = window_at(-observations_[n].duration / 2);
  return {first, window_at(observations_[n].duration / 2) + 1 - first};
}

double Sampler::time_weight(const Observation& observation, const Moment& moment) const {
  const double step = windows_.header().duration / moment.steps, steps = moment.steps;
  const double middle = (observation.time - windows_.start_of(static_cast<double>(moment.window))) / step;
  const double length = observation.duration / step;
  const auto within = [&](double place) { return std::clamp(place, 0.0, steps) - moment.done; };
  if (length == 0) return std::max(1 - std::abs(within(middle)), 0.0);
  return (triangle_up_to(within(middle + length / 2)) - triangle_up_to(within(middle - length / 2))) / length;
}

std::vector<Sampler::Term> Sampler::terms_at(const Moment& moment, HeldState& state) {
  const auto listed = by_window_.find(moment.window);
  if (listed == by_window_.end()) return {};
  const std::size_t cells = columns_.areas.size(), levels = columns_.levels.count();
  std::vector<std::pair<std::size_t, double>> active;
  std::vector<std::size_t> indices;
  for (const std::size_t n : listed->second) {
    const double weight = time_weight(observations_[n], moment);
    if (weight == 0) continue;
    active.emplace_back(n, weight);
    for (std::size_t k = 0; k < levels; ++k) indices.push_back(k * cells + cells_[n]);
  }
  const std::vector<double> air = state.air_at(indices);
  std::vector<Term> terms;
  for (std::size_t first = 0; const auto& [n, weight] : active) {
    const Observation& each = observations_[n];
    const Values mass = Values(air).subspan(std::exchange(first, first + levels), levels);
    const Column column(*this, moment.window, cells_[n], mass);
    std::vector<double> shares = each.pressures.empty() ? std::vector<double>(levels) : column.weights_of(each);
    if (each.pressures.empty()) {
      std::size_t layer = column.layer_of(each);
      if (!std::isnan(each.pressure) || !std::isnan(each.height))
        layer = layers_.try_emplace({n, moment.window, moment.done}, layer).first->second;
      shares[layer] = 1;
    }
    for (std::size_t k = 0; k < levels; ++k) {
      if (shares[k] != 0) terms.push_back({n, k * cells + cells_[n], weight * shares[k], mass[k]});
    }
  }
  return terms;
}

void Sampler::sample(const Moment& moment, HeldState& state, std::span<double> samples) {
  const std::vector<Term> terms = terms_at(moment, state);
  std::vector<Spot> spots;
  for (const Term& term : terms) {
    for (std::size_t tracer = 0; tracer < samples.size() / size(); ++tracer) spots.push_back({term.index, tracer});
  }
  const std::vector<double> ratios = state.ratios_at(spots);
  for (std::size_t i = 0; i < spots.size(); ++i) {
    const Term& term = terms[i / (samples.size() / size())];
    samples[spots[i].tracer * size() + term.observation] += term.weight * ratios[i];
  }
}

void Sampler::force(const Moment& moment, HeldState& state, Values weights) {
  std::map<Spot, double> sums;
  for (const Term& term : terms_at(moment, state)) {
    for (std::size_t tracer = 0; tracer < weights.size() / size(); ++tracer) {
      const double weight = weights[tracer * size() + term.observation];
      if (weight != 0) sums[{term.index, tracer}] += weight * term.weight / term.air;
    }
  }
  std::vector<Spot> spots;
  std::vector<double> values;
  for (const auto& [spot, sum] : sums) spots.push_back(spot), values.push_back(sum);
  state.add_at(spots, values);
}

void Sampler::finish(std::span<double> samples) const {
  windows_.share().ranks.sum(samples);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!is_in_run(i % size())) samples[i] = NAN;
  }
}

}  // namespace geokos::transport
