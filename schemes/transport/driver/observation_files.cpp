#include "observation_files.hpp"

#include "geokos/io/table.hpp"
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

io::Conversion conversion_of(const std::string& name, const std::string& units, std::string_view wanted) {
  const auto found = units.empty() ? io::Conversion{} : io::conversion(units, wanted);
  if (!found) fail("its ", name, " is in ", io::quote(units), "; expected ", io::convertible_units(wanted));
  return *found;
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
}

ObservationFile read_table(const std::filesystem::path& path, const std::string& calendar) {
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
  const io::TextTable table(
      io::read_text(path, 2'000'000'000), path.string(), is_heading, {},
      {.advice = [](const auto&) { return "expected the columns time, latitude and longitude"; }});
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
    return {{heading.name, {}, {{"units", heading.units}}}, table.numbers(*column)};
  };

  ObservationFile file{.origin = path.string(),
                       .values = find("value"),
                       .uncertainties = find("uncertainty"),
                       .warnings = table.warnings()};
  if (file.uncertainties.variable.text("units").empty())
    file.uncertainties.variable.attributes["units"] = file.values.variable.text("units");
  for (const std::string& text : table.texts(column_of("time").value_or(0))) {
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
  for (const std::string_view ignored : {"altitude", "elevation"}) {
    if (column_of(ignored) && !column_of(place_numbers[4].names) && !column_of("pressure"))
      file.warnings.push_back(concat(table.place(), ": its ", ignored, " is not used; a column named height would be"));
  }
  return file;
}

class ObservationDataset {
 public:
  explicit ObservationDataset(const std::filesystem::path& path) : source_(io::open_source(path)) {}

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
      if (rank == 1 && values.size() == 1) return {*variable, std::vector<double>(axis_.size, values[0])};
      if (variable->dimensions.size() != rank || variable->dimensions[0].name != axis_.name)
        fail(source_->origin(), ": its ", name, " has the axes ", io::format_dimensions(variable->dimensions),
             "; expected ", axis_.name, rank > 1 ? " and then the levels" : "");
      return {*variable, std::move(values)};
    }
    return {};
  }

  void leave_out_flagged(const std::string& flag, double good, ObservationFile& file) const {
    const std::vector<double> flags = find(flag).values;
    for (std::size_t n = 0; n < std::min(flags.size(), file.values.values.size()); ++n) {
      if (flags[n] == good || std::isnan(flags[n])) continue;
      file.values.values[n] = NAN;
      ++file.flagged;
    }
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
    if (!has_height && header.find("altitude") != nullptr && header.find("height") == nullptr &&
        header.find("pressure") == nullptr)
      fail(file.origin,
           ": it has an altitude alone; expected an intake_height or a height above the ground, or a pressure");
    file.values = find("value");
    file.uncertainties = find("uncertainty value_unc value_std_dev");
    file.gas = transport::species_beginning(header.attributes.text("dataset_parameter").value_or(""));
    leave_out_flagged("obs_flag", 1, file);
  }

  void read_soundings(const std::string& kernel_name, ObservationFile& file) const {
    const std::string gas = kernel_name.substr(1, kernel_name.rfind("_averaging") - 1);
    set_places(file, [&](std::string_view names) { return names.starts_with('l') ? find(names) : ObservedNumbers{}; });
    file.values = find("x" + gas);
    file.uncertainties = find(concat('x', gas, "_uncertainty"));
    file.gas = transport::species_beginning(gas);
    leave_out_flagged(concat('x', gas, "_quality_flag"), 0, file);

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
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const std::size_t n = i / (kernels.size() / axis_.size);
      file.places[n].pressures.push_back(to_pascals(pressures.values[i]));
      file.places[n].weights.push_back(weights.values[i] * kernels[i]);
      if (std::isnan(priors.values[i]))
        fail(file.origin, ", observation ", n, ": its ", priors.variable.name, " is missing");
      file.prior_parts.values[n] += weights.values[i] * (1 - kernels[i]) * priors.values[i];
    }
  }

  std::unique_ptr<io::Source> source_;
  io::Dimension axis_;
};

}  // namespace

ObservationFile read_observations(const std::filesystem::path& path, const std::string& calendar) {
  return io::is_dataset(path) ? ObservationDataset(path).read(calendar) : read_table(path, calendar);
}

}  // namespace geokos::driver
