// The line-by-line microwave model, on plane-parallel paths, with the absorption of ITU-R P.676-13 (absorption.hpp). At
// one frequency, the transmittance to space is exp(-secant x sum of absorption x thickness) over the sublayers above. A
// channel's transmittance and brightness temperature are means over its frequencies.

#include "absorption.hpp"
#include "constants.hpp"
#include "geokos/core/buffer.hpp"
#include "geokos/rtm/microwave.hpp"
#include "host_arrays.hpp"
#include "transfer.hpp"

namespace geokos::rtm {
namespace {

using StateLanes = Pack<double, 8>;
constexpr int samples_in_a_band = 16;

/// The kernel that follows radiation along each path. The items of its tables are a batch's profiles.
struct Paths {
  int levels, sublayers, channels;
  const double* frequencies;
  const int* starts;                 ///< of each channel's frequencies, and their end
  Table<const double> absorptions;   ///< by frequency, then sublayer
  Table<const double> thicknesses;   ///< [km] by sublayer
  Table<const double> temperatures;  ///< at the sublayers' edges
  Table<const double> secants, emissivities;
  const double* skin_temperatures;
  Table<double> transmittances, brightness_temperatures;

  /// A row is a view and a channel.
  template <class T>
  GEOKOS_OUTLINE void run(std::size_t first, std::size_t row) const {
    const std::size_t left = secants.leading - first;
    const auto load = [&](const auto& table, std::size_t column) { return load_some<T>(&table(first, column), left); };
    const std::size_t channel = row % channels;
    const int slabs = (levels - 1) * sublayers;
    const T secant = load(secants, row / channels);
    const double share = 1.0 / (starts[channel + 1] - starts[channel]);
    for (int level = 0; level < levels; ++level)
      store_some(T(level == 0 ? 1 : 0), &transmittances(first, row * levels + level), left);
    T brightness = 0;
    for (std::size_t n = starts[channel]; n < static_cast<std::size_t>(starts[channel + 1]); ++n) {
      const auto depth_of = [&](int slab) {
        return secant * load(thicknesses, slab) * load(absorptions, n * slabs + slab);
      };
      T total = 0;
      for (int slab = 0; slab < slabs; ++slab) {
        total += depth_of(slab);
        if ((slab + 1) % sublayers != 0) continue;
        const std::size_t place = row * levels + (slab + 1) / sublayers;
        store_some(fma(exp_unchecked(-min(total, 600)), share, load(transmittances, place)),
                   &transmittances(first, place), left);
      }
      if (skin_temperatures == nullptr) continue;
      const double photon_temperature = 0.04799243073 * frequencies[n];  // [K]
      RadianceSums<T> beam(planck(T(photon_temperature / cosmic_background)));
      T top = planck(photon_temperature / load(temperatures, 0));
      for (int slab = 0; slab < slabs; ++slab) {
        const T bottom = planck(photon_temperature / load(temperatures, slab + 1));
        const T depth = depth_of(slab);
        beam.cross(Slab<T>::of(depth), top, bottom, depth > 0, depth > 0);
        top = bottom;
      }
      const T skin = planck(photon_temperature / load_some<T>(skin_temperatures + first, left));
      brightness += share * photon_temperature /
                    planck_exponent(beam.upward + beam.from_surface(load(emissivities, channel), skin));
    }
    store_some(brightness, &brightness_temperatures(first, row), left);
  }
};

/// Layers split equally in ln p, for some profiles, which vary fastest.
struct Sublayers {
  std::vector<AirState> states;
  std::vector<double> thicknesses, temperatures;

  Sublayers(const Atmospheres& all, std::size_t first, std::size_t count, int parts) {
    const std::size_t slabs = (all.levels - 1) * parts;
    const auto at_edge = [&](std::size_t profile, std::size_t edge, const auto& value_at) {
      const std::size_t level = std::min(edge / parts, all.levels - 2);
      const std::size_t n = profile * all.levels + level;
      return std::lerp(value_at(n), value_at(n + 1), static_cast<double>(edge - level * parts) / parts);
    };
    const auto log_pressure = [&](std::size_t n) { return std::log(all.pressure[n]); };
    const auto temperature = [&](std::size_t n) { return all.temperature[n]; };
    const auto water = [&](std::size_t n) {
      return 1e-6 * to_ppmv(all.specific_humidity[n], water_molar_mass, all.specific_humidity[n]);
    };
    for (std::size_t edge = 0; edge <= slabs; ++edge) {
      for (std::size_t profile = first; profile < first + count; ++profile) {
        temperatures.push_back(at_edge(profile, edge, temperature));
        if (edge == slabs) continue;
        const auto mean = [&](const auto& value_at) {
          return (at_edge(profile, edge, value_at) + at_edge(profile, edge + 1, value_at)) / 2;
        };
        const double pressure = std::exp(mean(log_pressure));
        const double vapour = mean(water) / (1 + mean(water));
        const double gravity = 9.80665 / std::pow(1 + 7 * std::log(101325 / pressure) / 6371, 2);
        const double molar_mass = std::lerp(dry_air_molar_mass, water_molar_mass, vapour);
        const double span = at_edge(profile, edge + 1, log_pressure) - at_edge(profile, edge, log_pressure);
        states.push_back({pressure, vapour * pressure, mean(temperature)});
        thicknesses.push_back(molar_gas_constant * mean(temperature) * span / (molar_mass * gravity));
      }
    }
  }
};

/// [km-1] `frequencies` are in GHz. It waits for the kernel.
template <class Exec>
void absorb(const Tasks<Exec>& tasks, std::span<const AirState> states, const Buffer<double, Exec>& frequencies,
            double zeeman_width, double* dry,
            double* wet) {  // NOLINT(readability-non-const-parameter): the kernel writes them
  std::vector<Line> lines(oxygen_lines.begin(), oxygen_lines.end());
  lines.insert(lines.end(), water_lines.begin(), water_lines.end());
  const std::size_t count = states.size();
  std::vector<double> table(3 * count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto [pressure, vapour, temperature] = states[i];
    if (!(pressure > 0 && pressure <= 1e7 && vapour >= 0 && vapour <= pressure && temperature >= 50 &&
          temperature <= 1000))
      fail("geokos::rtm: found air of ", pressure, " Pa, with ", vapour, " Pa of vapour, at ", temperature,
           " K; expected up to 1e7 Pa, no more vapour than that, and 50 to 1000 K");
    std::tie(table[i], table[count + i], table[2 * count + i]) = std::tuple(pressure / 100, vapour / 100, temperature);
  }
  Uploads<Exec> uploads;
  const Absorb kernel{uploads.add(tasks.exec(), lines),
                      {uploads.add(tasks.exec(), table), count},
                      frequencies.data(),
                      frequencies.size(),
                      zeeman_width / 1e9,
                      {dry, count},
                      {wet, count}};
  tasks.template packs<StateLanes>("geokos::rtm::absorb", count,
                                   (frequencies.size() + Absorb::block - 1) / Absorb::block, kernel);
  compat::fence(tasks.exec(), "geokos::rtm::absorb");
}

void check_views(const Atmospheres& all, const Views& views, std::size_t channels) {
  const std::size_t count = all.count();
  const std::size_t values = count * all.levels;
  const bool radiates = !views.skin_temperature.empty();
  if (all.levels < 2 || all.pressure.size() != values || all.temperature.size() != values ||
      all.specific_humidity.size() != values || views.sublayers < 1 ||
      (count > 0 && views.secants.size() % count != 0) ||
      (radiates && (views.skin_temperature.size() != count || views.emissivity.size() != count * channels)))
    fail("geokos::rtm::line_by_line: the arrays do not all fit ", count, " profiles of ", all.levels, " levels, and ",
         channels, " channels");
  for (std::size_t n = 0; n < values; ++n) {
    if (n % all.levels > 0 && all.pressure[n] < all.pressure[n - 1])
      fail("geokos::rtm::line_by_line: profile ", n / all.levels, ": the pressure falls at level ", n % all.levels,
           "; expected the top first");
  }
  const auto require = [](const char* name, const std::vector<double>& given, double least, double greatest) {
    for (const double value : given) {
      if (!(value >= least && value <= greatest))
        fail("geokos::rtm::line_by_line: found a ", name, " of ", value, "; expected ", least, " to ", greatest);
    }
  };
  require("secant", views.secants, 1, 100);
  require("skin temperature", views.skin_temperature, 50, 1000);
  require("emissivity", views.emissivity, 0, 1);
}

}  // namespace

template <class Exec>
Absorption absorption(const Exec& exec, std::span<const AirState> states, std::span<const double> frequencies,
                      double zeeman_width, const Launch& launch) {
  std::vector<double> gigahertz;
  for (const double frequency : frequencies) {
    if (!(frequency >= 1e9 && frequency <= 1e12))
      fail("geokos::rtm::absorption: found a frequency of ", frequency, " Hz; expected 1e9 to 1e12");
    gigahertz.push_back(frequency / 1e9);
  }
  const Buffer<double, Exec> dry(states.size() * frequencies.size());
  const Buffer<double, Exec> wet(dry.size());
  absorb(Tasks(exec, launch), states, Buffer<double, Exec>(exec, gigahertz), zeeman_width, dry.data(), wet.data());
  const auto per_metre = [&](const Buffer<double, Exec>& buffer) {
    std::vector<double> values = transposed(buffer.download(exec), frequencies.size());
    for (double& value : values) value /= 1000;
    return values;
  };
  return {per_metre(dry), per_metre(wet)};
}

template <class Exec>
LineByLine line_by_line(const Exec& exec, std::span<const Passband> passbands, const Atmospheres& atmospheres,
                        const Views& views, const Launch& launch) {
  const DefaultFloatingPoint environment;
  check(passbands);
  check_views(atmospheres, views, passbands.size());
  std::vector<double> samples;
  std::vector starts{0};
  for (const Passband& passband : passbands) {
    for (const double centre : passband.band_centres()) {
      for (int n = 0; n < samples_in_a_band; ++n)
        samples.push_back((centre + passband.width * ((n + 0.5) / samples_in_a_band - 0.5)) / 1e9);
    }
    starts.push_back(static_cast<int>(samples.size()));
  }
  const Tasks tasks(exec, launch);
  const Buffer<double, Exec> frequencies(exec, samples);
  const std::size_t profiles = atmospheres.count();
  const std::size_t each = (atmospheres.levels - 1) * views.sublayers * samples.size();
  const std::size_t batch =
      std::min(std::max<std::size_t>((runs_on_host<Exec> ? 4'000'000 : 100'000'000) / each / 8, 1) * 8, profiles);
  const Buffer<double, Exec> absorptions(batch * each);
  LineByLine all;
  for (std::size_t first = 0; first < profiles; first += batch) {
    const std::size_t count = std::min(batch, profiles - first);
    const Sublayers sublayers(atmospheres, first, count, views.sublayers);
    absorb(tasks, sublayers.states, frequencies, 0, absorptions.data(), nullptr);
    Uploads<Exec> uploads;
    const auto own_part = [&](const std::vector<double>& values) {
      const std::size_t width = values.size() / profiles;
      return Table<const double>{
          uploads.add(exec, transposed(std::span(values).subspan(first * width, count * width), count)), count};
    };
    const std::size_t rows = views.secants.size() / profiles * passbands.size();
    const Buffer<double, Exec> transmittances(count * rows * atmospheres.levels);
    const Buffer<double, Exec> temperatures(count * rows);
    const Paths paths{static_cast<int>(atmospheres.levels),
                      views.sublayers,
                      static_cast<int>(passbands.size()),
                      frequencies.data(),
                      uploads.add(exec, starts),
                      {absorptions.data(), count},
                      {uploads.add(exec, sublayers.thicknesses), count},
                      {uploads.add(exec, sublayers.temperatures), count},
                      own_part(views.secants),
                      own_part(views.emissivity),
                      views.skin_temperature.empty() ? nullptr : own_part(views.skin_temperature).data,
                      {transmittances.data(), count},
                      {temperatures.data(), count}};
    tasks.template packs<StateLanes>("geokos::rtm::follow_paths", count, rows, paths);
    const auto append = [&](const Buffer<double, Exec>& buffer, std::vector<double>& values) {
      std::ranges::copy(transposed(buffer.download(exec), buffer.size() / count), std::back_inserter(values));
    };
    append(transmittances, all.transmittance);
    if (!views.skin_temperature.empty()) append(temperatures, all.brightness_temperature);
  }
  return all;
}

#define GEOKOS_INSTANTIATE_LINE_BY_LINE(Exec)                                                                \
  template Absorption absorption(const Exec&, std::span<const AirState>, std::span<const double>, double,    \
                                 const Launch&);                                                             \
  template LineByLine line_by_line(const Exec&, std::span<const Passband>, const Atmospheres&, const Views&, \
                                   const Launch&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_LINE_BY_LINE)

}  // namespace geokos::rtm
