#include "packer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "geokos/transport/balance.hpp"
#include "geokos/transport/boundary_layer.hpp"
#include "open_windows.hpp"

namespace geokos::driver {
namespace {

using Fields = std::map<std::string, std::vector<double>>;
using Where = Meteorology::Where;

/// What a process needs, and what it takes if that is there. Each is a section too, but for the diffusion's.
struct PackedProcess {
  std::string name;
  Config::Names required, optional;
};
const std::array<PackedProcess, 3> processes{
    {{"diffusion", {"diffusivity", "temperature"}, {}},
     {"convection", {"updraft_mass_flux"}, {"downdraft_mass_flux", "updraft_detrainment"}},
     {"zm", {"temperature", "specific_humidity"}, {"boundary_layer_height", "land_fraction"}}}};

/// Packed integers and spectral models leave values a little out of range.
std::vector<double> within_bounds(std::vector<double> values, double highest) {
  for (double& value : values) value = std::clamp(value, 0.0, highest);
  return values;
}

void write_transfers(io::WindowWriter& writer, std::size_t window, const std::vector<double>& mass,
                     const transport::Transfers& transfers) {
  writer.write(window, "air_mass", mass);
  writer.write(window, "x_transfer", transfers.x);
  writer.write(window, "y_transfer", transfers.y);
  writer.write(window, "z_transfer", transfers.z);
}

PackRecord pack_case(const PackSettings& settings, const Config& config) {
  Windows windows = open_windows(settings.flow, config);
  std::vector<double> mass = windows.air_mass(0);
  PackRecord record{windows.header(), "the case's own levels"};
  record.header.provenance = concat("geokos ", version, " from ", windows.origin());
  for (io::WindowSection& section : record.header.sections) section.is_single = settings.single_precision;
  io::WindowWriter& writer = *(record.writer = std::make_shared<io::WindowWriter>(settings.output, record.header));
  Progress progress(record.header.windows);
  for (std::size_t window = 0; window < record.header.windows; ++window, progress.advance(1)) {
    stop_if_interrupted();
    windows.fetch(window);
    const auto section = [&](std::string_view name) { return windows.section(window, name).as_doubles(); };
    const transport::Transfers transfers{section("x_transfer"), section("y_transfer"), section("z_transfer")};
    write_transfers(writer, window, mass, transfers);
    apply_transfers(settings.flow.globe, transfers, mass);
  }
  writer.write(record.header.windows, "air_mass", mass);
  record.bytes = writer.finish();
  return record;
}

transport::MergedLayers choose_layers(const PackSettings& settings, std::size_t layers, const Config& config) {
  std::vector<std::size_t> kept(layers + 1);
  std::iota(kept.begin(), kept.end(), 0);
  if (!settings.interfaces) return {kept};
  kept.assign(settings.interfaces->begin(), settings.interfaces->end());
  if (!std::ranges::equal(kept, *settings.interfaces) || kept.size() < 2 || kept.front() != 0 ||
      kept.back() != layers || std::ranges::adjacent_find(kept, std::greater_equal<>()) != kept.end())
    config.reject("pack.interfaces",
                  concat("is not as expected: whole numbers that rise from 0, the top, to ", layers, ", the ground"));
  return {kept};
}

class Packer {
 public:
  Packer(const PackSettings& settings, const Config& config)
      : settings_(settings),
        weather_(settings.flow.files, settings.meteorology, settings.target,
                 settings.continues.empty() ? std::nullopt
                                            : std::optional(levels_of(io::WindowFile(settings.continues).header()))),
        merged_(choose_layers(settings, weather_.levels().count(), config)),
        air_{weather_.globe().areas(), merged_.levels(weather_.levels()), Constants().gravity},
        record_{transport::window_header(weather_.globe(), air_.levels, settings.single_precision),
                weather_.levels_note()} {
    header_.is_dry = settings.air ? settings.air == "dry" : weather_.has("specific_humidity");
    header_.provenance =
        concat("geokos ", version, " from ", settings.flow.files[0].filename().string(),
               settings.flow.files.size() > 1 ? concat(" and ", settings.flow.files.size() - 1, " more") : "");
    if (!settings.continues.empty()) follow(io::WindowFile(settings.continues), config);
    choose_times(config);
    choose_physics();
    io::require_memory(
        8.0 * static_cast<double>(std::max(weather_.wind().points(), air_.areas.size()) * weather_.levels().count()) *
            static_cast<double>(8 * header_.sections.size()),
        "packing");
  }

  PackRecord run() {
    io::WindowWriter& writer = *(record_.writer = std::make_shared<io::WindowWriter>(settings_.output, header_));
    Progress progress(header_.windows);
    weather_.take_means_at(header_.start + 1);
    Fields first = sample(header_.start);
    if (!handed_over_.empty()) take_over(first["air_mass"]);
    for (std::size_t window = 0; window < header_.windows; ++window, progress.advance(1)) {
      const double start = header_.start + static_cast<double>(window) * header_.duration;
      const std::vector<double> mass = first["air_mass"];
      Fields means = integrate(start, start + header_.duration, first);
      transport::Transfers transfers{std::move(means["x_transfer"]), std::move(means["y_transfer"]), {}};
      std::vector<double> change(mass.size());
      std::ranges::transform(first["air_mass"], mass, change.begin(), std::minus<>());
      note_correction(transport::balance(weather_.globe(), air_.levels, change, transfers), start);
      write_transfers(writer, window, mass, transfers);
      for (const io::WindowSection& section : std::span(header_.sections).subspan(transport::required_sections))
        writer.write(window, section.name, means.at(section.name));
    }
    writer.write(header_.windows, "air_mass", first["air_mass"]);
    record_.bytes = writer.finish();
    return record_;
  }

 private:
  void follow(const io::WindowFile& earlier, const Config& config) {
    const io::WindowHeader& before = earlier.header();
    earlier.verify(before.windows);
    if (globe_of(before) != weather_.globe() || levels_of(before) != air_.levels || before.is_dry != header_.is_dry ||
        before.calendar != weather_.wind().calendar)
      config.reject("pack.continues", concat("is ", earlier.origin(),
                                             ", whose grid, levels, calendar or kind of air differ from the input's"));
    if (settings_.start) config.reject("pack.start", "is given beside pack.continues, whose end is the start");
    header_.start = before.end();
    header_.duration = before.duration;
    handed_over_ = earlier.section(before.windows, "air_mass").as_doubles();
    total_mass_ = transport::total_of(handed_over_);
  }

  void take_over(std::vector<double>& mass) const {
    const double jump = transport::largest_mismatch(io::Reals::of(handed_over_), io::Reals::of(mass));
    if (!(jump < 0.05))
      fail(settings_.continues.string(), ": its last air mass is up to ", jump,
           " of itself off the input's at that time; expected the same meteorology");
    mass = handed_over_;
  }

  void choose_times(const Config& config) {
    const io::Gridded& wind = weather_.wind();
    header_.calendar = wind.calendar;
    const auto named = settings_.start ? io::parse_time(*settings_.start, wind.calendar) : std::nullopt;
    if (settings_.start && !named)
      config.reject("pack.start", concat("is '", *settings_.start, "'; expected such as '2020-01-31 06:00'"));
    if (handed_over_.empty()) {
      header_.start = named.value_or(Meteorology::holds_means(wind) ? wind.interval(0)[0]
                                     : wind.stamps.empty()          ? 0
                                                                    : wind.stamps.front());
      header_.duration = wind.is_steady() ? 6 * hour : std::min(wind.times[1] - wind.times[0], 6 * hour);
    }
    header_.duration = settings_.flow.window.value_or(header_.duration);
    const double available = wind.is_steady() ? 0 : std::floor((last_time() - header_.start) / header_.duration + 1e-9);
    header_.windows = settings_.flow.count_windows(config, header_.duration,
                                                   static_cast<std::size_t>(std::clamp(available, 0.0, 1e9)));
    if (header_.windows == 0)
      config.reject("transport.days",
                    concat("is missing, and ", wind.origin,
                           wind.is_steady() ? " has one time only" : " ends within a window of the start"));
  }

  /// Means last beyond their last stamp, but a window needs the surface pressure at its end.
  double last_time() {
    const io::Gridded& wind = weather_.wind();
    if (!Meteorology::holds_means(wind)) return wind.stamps.back();
    const io::Gridded& pressure = weather_.require("surface_pressure", header_.start, header_.start);
    return std::min(wind.interval(wind.times.size() - 1)[1], pressure.is_steady() ? HUGE_VAL : pressure.times.back());
  }

  void choose_physics() {
    Config::Names needed{"eastward_wind", "northward_wind"};
    if (header_.is_dry) needed.emplace_back("specific_humidity");
    const auto has = [&](const std::string& name) { return weather_.has(name); };
    for (const char* name : {"surface_pressure", "log_surface_pressure"}) {
      if (has(name)) needed.emplace_back(name);
    }
    if (settings_.derives_diffusivity && header_.levels() == 1)
      fail("pack.boundary_layer is true, but there is one level; expected several");
    for (PackedProcess process : processes) {
      const bool is_derived = settings_.derives_diffusivity && process.name == "diffusion";
      if (is_derived)
        process = {process.name,
                   {"boundary_layer_height", "friction_velocity", "sensible_heat_flux", "temperature"},
                   {"specific_humidity"}};
      const bool is_possible = is_derived || (header_.levels() > 1 && std::ranges::all_of(process.required, has));
      if (settings_.physics ? std::ranges::count(*settings_.physics, process.name) == 0 : !is_possible) continue;
      record_.physics.push_back(process.name);
      Config::Names names = process.required;
      std::ranges::copy_if(process.optional, std::back_inserter(names), has);
      needed.insert(needed.end(), names.begin(), names.end());
      for (const std::string& name : process.name == "diffusion" ? Config::Names{"exchange"} : names)
        transport::add_section(header_, name, settings_.single_precision);
    }
    for (const std::string& name : std::set(needed.begin(), needed.end())) {
      const io::Gridded& field = weather_.require(name, header_.start, header_.end());
      has_means_ = has_means_ || Meteorology::holds_means(field);
      for (std::size_t n = 0; n < field.times.size(); ++n)
        stamps_.insert(Meteorology::holds_means(field) ? field.interval(n)[1] : field.times[n]);
      if (field.is_steady()) record_.steady.push_back(name);
    }
  }

  /// The state at one time: air masses, and the rates of all else. Transfers are for a whole window.
  Fields sample(double time) {
    stop_if_interrupted();
    const transport::Regrid& regrid = weather_.regrid();
    const std::vector<double> surface = weather_.surface_pressure(time);
    const auto aloft = [&](const std::string& name, Where where = Where::layers) {
      return weather_.aloft(name, time, where, surface);
    };
    std::vector<double> share(surface.size() * weather_.levels().count(), 1);  // of the air that counts
    if (header_.is_dry)
      std::ranges::transform(aloft("specific_humidity"), share.begin(), [](double humidity) { return 1 - humidity; });
    const std::vector<double> load = air_loads(weather_.levels(), surface, share, header_.gravity);
    const auto product = [](std::vector<double> values, const std::vector<double>& factors) {
      std::ranges::transform(values, factors, values.begin(), std::multiplies<>());
      return values;
    };

    transport::Transfers transfers =
        regrid.transfers(merged_.sums(product(aloft("eastward_wind"), load)),
                         merged_.sums(product(aloft("northward_wind"), load)), header_.duration);
    Fields fields;
    fields["x_transfer"] = std::move(transfers.x);
    fields["y_transfer"] = std::move(transfers.y);
    std::vector<double>& mass = fields["air_mass"] = regrid.masses(merged_.sums(load));
    fix_total(mass, time);

    const auto in_layers = [&](const char* name) { return regrid.means(merged_.means(aloft(name), load)); };
    const auto is_wanted = [&](std::string_view name) { return header_.find(name) != nullptr; };
    if (is_wanted("exchange")) {
      const std::vector<double> diffusivity = regrid.means(merged_.bottoms(diffusivity_at(time, surface)));
      fields["exchange"] = air_.exchange_rates(mass, diffusivity, in_layers("temperature"));
    }
    for (const char* name : {"updraft_mass_flux", "downdraft_mass_flux"}) {
      if (is_wanted(name)) fields[name] = regrid.means(merged_.bottoms(product(aloft(name, Where::bottoms), share)));
    }
    if (const char* name = "updraft_detrainment"; is_wanted(name))
      fields[name] = regrid.means(merged_.sums(product(aloft(name), share)));
    for (const char* name : {"temperature", "specific_humidity"}) {
      if (is_wanted(name)) fields[name] = within_bounds(in_layers(name), HUGE_VAL);
    }
    for (const auto& [name, highest] : {std::pair{"boundary_layer_height", HUGE_VAL}, {"land_fraction", 1.0}}) {
      if (is_wanted(name)) fields[name] = within_bounds(regrid.means(weather_.at_surface(name, time)), highest);
    }
    return fields;
  }

  std::vector<double> diffusivity_at(double time, const std::vector<double>& surface) {
    if (!settings_.derives_diffusivity) return weather_.aloft("diffusivity", time, Where::bottoms, surface);
    const auto aloft = [&](const std::string& name) {
      return weather_.has(name) ? weather_.aloft(name, time, Where::layers, surface) : std::vector<double>();
    };
    return boundary_layer_diffusivity(
        weather_.levels(),
        {aloft("eastward_wind"), aloft("northward_wind"), aloft("temperature"), aloft("specific_humidity"), surface,
         weather_.at_surface("boundary_layer_height", time), weather_.at_surface("friction_velocity", time),
         weather_.at_surface("sensible_heat_flux", time)});
  }

  void fix_total(std::vector<double>& mass, double time) {
    if (total_mass_ == 0) total_mass_ = transport::total_of(mass);
    record_.largest_shift = std::max(record_.largest_shift, std::abs(air_.restore_total(mass, total_mass_)));
    const auto empty = std::ranges::find_if(mass, [](double value) { return !(value > 0); });
    if (empty == mass.end()) return;
    fail("level ", (empty - mass.begin()) / air_.areas.size(), " of ", weather_.levels_note(), " has no air at ",
         io::format_time(time, header_.calendar), "; expected interfaces in order under every surface pressure");
  }

  /// The means between two times, by the trapezoidal rule on all fields' times. `state` goes from the first to the
  /// last.
  Fields integrate(double start, double end, Fields& state) {
    std::vector<double> times{start};
    std::ranges::copy_if(stamps_, std::back_inserter(times), [&](double time) { return time > start && time < end; });
    times.push_back(end);
    Fields means;
    const auto add = [&](double weight) {
      for (const auto& [name, values] : state) {
        std::vector<double>& mean = means[name];
        mean.resize(values.size());
        std::ranges::transform(mean, values, mean.begin(),
                               [&](double sum, double value) { return sum + weight * value; });
      }
    };
    for (std::size_t n = 0; !has_means_ && n < times.size(); ++n) {
      if (n > 0) state = sample(times[n]);
      add(transport::trapezoid_weight(times, n));
    }
    // Means jump from one step to the next, so each step has its own two ends.
    for (std::size_t n = 1; has_means_ && n < times.size(); ++n) {
      weather_.take_means_at((times[n - 1] + times[n]) / 2);
      for (const double time : {times[n - 1], times[n]}) {
        state = sample(time);
        add((times[n] - times[n - 1]) / 2 / (end - start));
      }
    }
    return means;
  }

  /// The balance closes any input, so only its size can show that the winds were misread.
  void note_correction(double correction, double start) {
    record_.mean_correction += correction / static_cast<double>(header_.windows);
    record_.largest_correction = std::max(record_.largest_correction, correction);
    if (correction <= settings_.largest_correction) return;
    fail("balancing the window at ", io::format_time(start, header_.calendar), " takes a correction of ",
         std::round(100 * correction), "% of the winds; expected at most ", 100 * settings_.largest_correction,
         "% (pack.largest_correction). Check the winds' units, coordinates and times");
  }

  const PackSettings& settings_;
  Meteorology weather_;
  std::vector<double> handed_over_;
  transport::MergedLayers merged_;
  transport::Air air_;
  std::set<double> stamps_;
  bool has_means_ = false;
  PackRecord record_;
  io::WindowHeader& header_ = record_.header;
  double total_mass_ = 0;
};

}  // namespace

PackRecord pack(const PackSettings& settings, const Config& config) {
  PackRecord record = settings.flow.case_kind ? pack_case(settings, config) : Packer(settings, config).run();
  record.output = settings.output;
  return record;
}

}  // namespace geokos::driver
