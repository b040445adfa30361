#include "observation_files.hpp"

#include <ranges>

#include "geokos/io/table.hpp"
#include "geokos/io/verbatim.hpp"
#include "tracer_files.hpp"

namespace geokos::driver {
namespace {

/// A number of an Observation, with its names in files. The first is ours.
struct PlaceNumber {
  std::string_view names, units;
  double transport::Observation::* member;
  bool is_required;
};
constexpr std::array<PlaceNumber, 5> place_numbers{
    {{"latitude lat", "degrees", &transport::Observation::latitude, true},
     {"longitude lon", "degrees", &transport::Observation::longitude, true},
     {"hours", "h", &transport::Observation::duration, false},
     {"pressure", "Pa", &transport::Observation::pressure, false},
     {"height intake_height", "m", &transport::Observation::height, false}}};

constexpr std::string_view uncertainty_names = "uncertainty value_unc value_std_dev";

io::Conversion conversion_of(const std::string& name, const std::string& units, std::string_view wanted) {
  if (const std::string lower = io::to_lower(units);
      io::mentions(lower, "asl") || io::mentions(lower, "msl") || io::mentions(lower, "sea"))
    fail("its ", name, " is in ", io::quote(units), "; expected a height above the ground, or a pressure");
  const auto found = units.empty() ? io::Conversion{} : io::conversion(units, wanted);
  if (!found) fail("its ", name, " is in ", io::quote(units), "; expected ", io::convertible_units(wanted));
  return *found;
}

/// Archives write such numbers for no value, and do not always declare them.
bool is_fill_value(double value) {
  const double nines = std::floor(-value) + 1;
  return nines == 1e3 || nines == 1e4 || nines == 1e5 || std::abs(value) > 1e29;
}

void leave_out(const std::function<bool(std::size_t)>& is_unfit, ObservationFile& file) {
  for (std::size_t n = 0; n < file.values.values.size(); ++n) {
    if (!is_unfit(n) || std::isnan(file.values.values[n])) continue;
    file.values.values[n] = NAN;
    ++file.flagged;
  }
}

/// `find(names)` gives the numbers that have one of these names.
void set_places(ObservationFile& file, const std::function<ObservedNumbers(std::string_view)>& find) {
  for (const PlaceNumber& wanted : place_numbers) {
    const auto [variable, values] = find(wanted.names);
    if (variable.name.empty() && wanted.is_required) fail(file.origin, ": it has no ", io::split(wanted.names, " ")[0]);
    const io::Conversion to_ours =
        naming(file.origin, [&, &own = variable] { return conversion_of(own.name, own.text("units"), wanted.units); });
    for (std::size_t n = 0; n < values.size(); ++n) file.places[n].*wanted.member = to_ours(values[n]);
  }
  for (transport::Observation& each : file.places) each.duration = std::isnan(each.duration) ? 0 : each.duration * hour;
  const auto is_high = [](const transport::Observation& each) { return each.pressure <= 1100; };
  const auto is_low = [](const transport::Observation& each) { return each.pressure > 1100; };
  if (std::ranges::any_of(file.places, is_high) && std::ranges::none_of(file.places, is_low))
    file.warnings.push_back(file.origin +
                            ": all its pressures are under 1100 Pa, which is over 30 km up; are they in hPa?");
}

/// Of a column that looks meant for us, such as "pressure_hPa".
void warn_of_near_names(const io::TextTable& table, ObservationFile& file) {
  for (const io::Heading& heading : table.headings()) {
    const std::string name = io::to_lower(heading.name);
    const auto begins = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::any_of(io::split("value unc pres height alt elev hour", " "), begins) &&
        !io::lists(concat("value pressure height hours ", uncertainty_names), name))
      file.warnings.push_back(
          concat(table.place(), ": the column ", io::quote(heading.name),
                 " is not used; those that are have names such as value, height or 'pressure (hPa)'"));
  }
}

ObservationFile read_table(const std::filesystem::path& path, const std::string& calendar, char decimal_mark) {
  const auto columns_named = [](const std::vector<io::Heading>& headings, std::string_view names) {
    std::vector<std::size_t> columns;
    for (std::size_t n = 0; n < headings.size(); ++n) {
      if (io::lists(names, io::to_lower(headings[n].name))) columns.push_back(n);
    }
    return columns;
  };
  const auto is_heading = [&](const std::vector<io::Heading>& headings) {
    return std::ranges::none_of(std::array<std::string_view, 3>{"time", place_numbers[0].names, place_numbers[1].names},
                                [&](std::string_view names) { return columns_named(headings, names).empty(); });
  };
  io::TableHints hints{decimal_mark};
  hints.advice = [](const auto& /*names*/) {
    return "expected a heading with the columns time, latitude and longitude";
  };
  const io::TextTable table(io::read_text(path, 2'000'000'000), path.string(), is_heading, {}, hints);
  const auto column_of = [&](std::string_view names) -> std::optional<std::size_t> {
    const std::vector<std::size_t> columns = columns_named(table.headings(), names);
    if (columns.size() > 1)
      fail(table.place(), ": ", columns.size(), " columns hold the ", io::split(names, " ")[0], "; expected one");
    return columns.empty() ? std::nullopt : std::optional(columns[0]);
  };
  const auto find = [&](std::string_view names) -> ObservedNumbers {
    const auto column = column_of(names);
    if (!column) return {};
    const io::Heading& heading = table.headings()[*column];
    // g++ 12 destroys an inner aggregate twice if a later member throws.
    std::vector<double> numbers = table.numbers(*column);
    return {{heading.name, {}, {{"units", heading.units}}}, std::move(numbers)};
  };

  ObservationFile file{path.string()};
  file.warnings = table.warnings();
  file.values = find("value");
  file.uncertainties = find(column_of("uncertainty") ? "uncertainty"
                            : column_of("value_unc") ? "value_unc"
                                                     : "value_std_dev");
  const std::size_t times = column_of("time").value_or(0);
  if (const std::string zone = table.headings().at(times).units;
      !zone.empty() && !io::lists("utc gmt z", io::to_lower(zone)))
    fail(table.place(), ": its time is in ", io::quote(zone), "; expected UTC, or a zone in each time, such as +09:00");
  if (file.uncertainties.variable.text("units").empty())
    file.uncertainties.variable.attributes["units"] = file.values.variable.text("units");
  for (const std::string& text : table.texts(times)) {
    const auto time = text.size() >= std::size("2020-1-1") - 1 && io::mentions(text, "-")
                          ? io::parse_time(text, calendar)
                          : std::nullopt;
    if (!time)
      fail(table.place(file.places.size()), ": its time is ", io::quote(text), "; expected such as 2020-01-31T06:00Z");
    file.places.push_back({*time});
  }
  set_places(file, find);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    naming(table.place(row), [&] { file.places[row].check(); });
  }
  warn_of_near_names(table, file);
  return file;
}

class ObservationDataset {
 public:
  explicit ObservationDataset(const std::filesystem::path& path) : path_(path), source_(io::open_source(path)) {}

  ObservationFile read(const std::string& calendar) {
    ObservationFile file{source_->origin()};
    const io::Variable& time = io::require_input(*source_, "time", "time");
    if (time.dimensions.size() != 1)
      fail(file.origin, ": its time has the axes ", io::format_dimensions(time.dimensions),
           "; expected one of observations");
    axis_ = time.dimensions[0];
    const io::Times times = io::read_times(*source_, time);
    for (const double seconds : times.seconds) file.places.push_back({in_calendar(seconds, times.calendar, calendar)});
    const auto kernel = std::ranges::find_if(source_->header().variables, [](const io::Variable& each) {
      return each.name.starts_with('x') && each.name.ends_with("_averaging_kernel");
    });
    kernel == source_->header().variables.end() ? read_points(file) : read_soundings(kernel->name, file);
    for (std::size_t n = 0; n < axis_.size; ++n) {
      naming(concat(file.origin, ", observation ", n), [&] { file.places[n].check(); });
    }
    return file;
  }

 private:
  /// Under the first of the names that the file has.
  [[nodiscard]] ObservedNumbers find(std::string_view names, std::size_t rank = 1) const {
    for (const std::string_view name : io::split(names, " ")) {
      const io::Variable* variable = source_->header().find(name);
      if (variable == nullptr) continue;
      std::vector<double> values = source_->read_all(*variable);
      if (rank == 1 && values.size() == 1) values.resize(axis_.size, values[0]);
      const bool is_shared = rank == 1 && io::element_count(variable->shape()) == 1;
      if (!is_shared && (variable->dimensions.size() != rank || variable->dimensions[0].name != axis_.name))
        fail(source_->origin(), ": its ", name, " has the axes ", io::format_dimensions(variable->dimensions),
             "; expected ", axis_.name, rank > 1 ? " and then the levels" : "");
      return {*variable, std::move(values)};
    }
    return {};
  }

  /// Whether a flag is there, and is not the `good` value.
  [[nodiscard]] std::function<bool(std::size_t)> flagged_by(const std::string& name, double good) const {
    return [good, flags = find(name).values](std::size_t n) {
      return !flags.empty() && flags[n] != good && !std::isnan(flags[n]);
    };
  }

  /// NOAA's flag of three characters rejects a sample unless the first is a point. Other laboratories have other codes.
  void leave_out_rejected(ObservationFile& file) const {
    if (std::ranges::count(source_->header().left_out, "qcflag") == 0) return;
    const std::vector<std::string> characters = io::read_other_arrays(path_, source_->header())["qcflag"].values;
    const std::size_t width = characters.size() / std::max<std::size_t>(axis_.size, 1);
    const auto is_accepted = [&](std::size_t n) { return characters[n * width].starts_with('.'); };
    if (width > 0 && std::ranges::any_of(std::views::iota(std::size_t{0}, axis_.size), is_accepted))
      leave_out(std::not_fn(is_accepted), file);
  }

  void read_points(ObservationFile& file) const {
    const io::Header& header = source_->header();
    if (std::ranges::any_of(header.variables,
                            [](const io::Variable& each) { return io::mentions(each.name, "kernel"); }))
      fail(file.origin, ": its kernel has an unknown name; expected such as xco2_averaging_kernel");
    // ObsPack may give a pressure beside the height, but it is not that over the model's ground.
    const bool has_height = header.find("intake_height") != nullptr;
    set_places(file, [&](std::string_view names) {
      return has_height && names == "pressure" ? ObservedNumbers{} : find(names);
    });
    const std::vector<double> altitudes = find("altitude").values, grounds = find("elevation").values;
    for (std::size_t n = 0; n < altitudes.size(); ++n) {
      if (transport::Observation& each = file.places[n]; std::isnan(each.height) && std::isnan(each.pressure))
        each.height = altitudes[n] - (grounds.empty() || std::isnan(grounds[n]) ? 0 : grounds[n]);
    }
    file.values = find("value");
    file.uncertainties = find(uncertainty_names);
    file.gas = io::to_lower(header.attributes.text("dataset_parameter").value_or(""));
    leave_out(flagged_by("obs_flag", 1), file);
    leave_out_rejected(file);
  }

  void read_soundings(const std::string& kernel_name, ObservationFile& file) const {
    const std::string gas = kernel_name.substr(1, kernel_name.rfind("_averaging") - 1);
    set_places(file, [&](std::string_view names) { return names.starts_with('l') ? find(names) : ObservedNumbers{}; });
    file.values = find("x" + gas);
    file.uncertainties = find(concat('x', gas, "_uncertainty"));
    file.gas = io::to_lower(gas);
    const auto is_flagged = flagged_by(concat('x', gas, "_quality_flag"), 0);
    leave_out(is_flagged, file);

    const std::vector<double> kernels = find(kernel_name, 2).values;
    const auto profiles = [&](const std::string& names) {
      ObservedNumbers found = find(names, 2);
      if (found.values.size() != kernels.size())
        fail(file.origin, ": it has no ", io::split(names, " ")[0], " on the levels of ", kernel_name);
      return found;
    };
    const ObservedNumbers pressures = profiles("pressure_levels"),
                          weights = profiles("pressure_weights pressure_weight"),
                          priors = profiles(gas + "_profile_apriori");
    const io::Conversion to_pascals = source_->conversion_to("Pa", pressures.variable, "Pa");
    file.prior_parts = {priors.variable, std::vector<double>(axis_.size)};
    for (std::size_t n = 0, levels = kernels.size() / std::max<std::size_t>(axis_.size, 1); n < axis_.size; ++n) {
      transport::Observation& sounding = file.places[n];
      double &prior_part = file.prior_parts.values[n], whole = 0, pressure = 0;
      for (std::size_t i = n * levels; i < (n + 1) * levels; ++i) {
        pressure += sounding.pressures.emplace_back(to_pascals(pressures.values[i]));
        sounding.weights.push_back(weights.values[i] * kernels[i]);
        prior_part += weights.values[i] * (1 - kernels[i]) * priors.values[i];
        whole += weights.values[i];
      }
      if (std::isnan(prior_part + pressure) &&
          (is_flagged(n) || file.values.values.empty() || std::isnan(file.values.values[n]))) {
        std::tie(sounding.pressures, sounding.weights, prior_part) =
            std::tuple(std::vector{1e5}, std::vector{0.0}, NAN);
      } else if (std::isnan(prior_part + pressure)) {
        fail(file.origin, ", observation ", n,
             ": it has a value, but its kernel, prior, weights or pressures have a gap");
      } else if (std::abs(whole - 1) > 0.05) {
        fail(file.origin, ", observation ", n, ": its ", weights.variable.name, " add up to ", whole, "; expected 1");
      }
    }
  }

  std::filesystem::path path_;
  std::unique_ptr<io::Source> source_;
  io::Dimension axis_;
};

}  // namespace

ObservationFile read_observations(const std::filesystem::path& path, const std::string& calendar, char decimal_mark) {
  ObservationFile file =
      io::is_dataset(path) ? ObservationDataset(path).read(calendar) : read_table(path, calendar, decimal_mark);
  leave_out([&](std::size_t n) { return is_fill_value(file.values.values[n]); }, file);
  for (double& uncertainty : file.uncertainties.values) {
    if (is_fill_value(uncertainty)) uncertainty = NAN;
  }
  return file;
}

}  // namespace geokos::driver
