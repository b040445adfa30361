// Which columns of a plain table are positions and observations, and what their units and signs are.

#include <algorithm>

#include "grids.hpp"
#include "survey.hpp"

namespace geokos::driver {
namespace {

using gravity::Component;
using Headings = std::vector<io::Heading>;

/// Ours, and then the name along the table's own axes.
std::vector<std::string> names_for(Component component, bool north_first) {
  const std::string ours(info(component).name);
  if (!ours.starts_with("g_")) return {ours};
  std::string axes = ours.substr(2);
  std::ranges::replace(axes, 'e', north_first ? 'y' : 'x');
  std::ranges::replace(axes, 'n', north_first ? 'x' : 'y');
  if (axes != "uv") std::ranges::sort(axes);
  std::vector<std::string> names{ours, "g" + axes, "g_" + axes};
  if (axes.size() == 2) names.push_back("t" + axes);
  return names;
}

class StationTable {
 public:
  StationTable(std::string text, const GravitySettings& settings)
      : settings_(settings),
        table_(
            std::move(text), settings.stations.string(),
            [&](const Headings& headings) { return has_positions(headings); },
            {settings.their_name("easting"), settings.their_name("northing"), settings.their_name("upward")}, hints()) {
  }

  [[nodiscard]] Survey read() const {
    Survey survey{settings_.stations.string(), std::vector<gravity::Point>(table_.rows())};
    for (const std::string& warning : table_.warnings()) settings_.warn(warning);
    const std::vector<std::size_t> positions = read_positions(survey);
    const std::vector<std::size_t> used(positions.begin() + (survey.is_geographic && settings_.projection ? 2 : 0),
                                        positions.end());
    read_absolute_gravity(survey);
    for (const gravity::ComponentInfo& entry : gravity::all_components) {
      const auto column = column_of(entry);
      if (!column) continue;
      survey.observed[entry.component] = observations(entry, *column);
    }
    for (std::size_t column = 0; column < table_.headings().size(); ++column) {
      if (settings_.exports.contains("output.table") && std::ranges::count(used, column) == 0)
        survey.other_columns.emplace_back(table_.headings()[column], table_.texts(column));
    }
    drop_rows_without_position(survey, positions);
    if (survey.observed.empty() && survey.absolute.empty() && (settings_.units || settings_.axes))
      fail(table_.place(),
           ": input.units and input.axes are for observations, but no column is named as a field; name one in "
           "[input.variables]");
    return survey;
  }

 private:
  [[nodiscard]] bool has_pair(const Headings& headings, const auto& names) const {
    return !columns(headings, names[0]).empty() && !columns(headings, names[1]).empty();
  }

  /// Returns their columns. A table with both kinds is projected, unless a key says otherwise.
  std::vector<std::size_t> read_positions(Survey& survey) const {
    const bool is_told = settings_.is_geographic.value_or(settings_.projection.has_value());
    const bool by_names =
        has_pair(table_.headings(), geographic_names) && (is_told || !has_pair(table_.headings(), position_names));
    if (by_names && settings_.is_geographic == false)
      fail(table_.place(), ": it has longitude and latitude, but input.coordinates is 'projected'");
    std::vector<std::size_t> found;
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t column =
          found.emplace_back(*only_column(by_names && axis < 2 ? geographic_names.at(axis) : position_names.at(axis)));
      const std::string &units = table_.headings()[column].units, name = io::to_lower(name_of(column));
      if (axis == 0)
        survey.is_geographic = by_names || are_degrees(units) ||
                               (units.empty() && (settings_.is_geographic == true || name.starts_with("lon")));
      if (axis < 2 && !survey.is_geographic && units.empty() && name.starts_with("lat"))
        fail(table_.place(), ": the column '", name_of(column),
             "' seems to be in degrees; expected longitude and then latitude, or metres");
      const std::vector<double> values = survey.is_geographic && axis < 2
                                             ? degrees(column)
                                             : numbers(column, units.empty() ? "m" : units, "m", axis == 2);
      for (std::size_t row = 0; row < values.size(); ++row) survey.stations[row].at(axis) = values[row];
    }
    return found;
  }

  [[nodiscard]] std::vector<double> degrees(std::size_t column) const {
    if (const std::string& units = table_.headings()[column].units; !units.empty() && !are_degrees(units))
      fail(table_.place(), ": the column '", name_of(column), "' is in '", units, "'; expected degrees");
    return numbers(column, "m", "m", false);
  }

  /// Normal gravity needs a latitude, which a projected table may have too. Such a table's column must be named by a
  /// key.
  void read_absolute_gravity(Survey& survey) const {
    if (!survey.is_geographic && !settings_.variables.contains("gravity")) return;
    const auto column = only_column({"gravity"});
    if (!column || (!settings_.variables.contains("gravity") && column == column_of(info(Component::g_z)))) return;
    survey.absolute = as_absolute_gravity(numbers(*column, "1", "1", true), table_.headings()[*column].units, settings_,
                                          table_.place());
    if (survey.is_geographic) return;
    if (!has_pair(table_.headings(), geographic_names))
      fail(table_.place(), ": it has absolute gravity; expected longitude and latitude too");
    const std::vector<double> east = degrees(*only_column(geographic_names[0])),
                              north = degrees(*only_column(geographic_names[1]));
    for (std::size_t row = 0; row < east.size(); ++row) survey.in_degrees.push_back({east[row], north[row], 0});
  }

  [[nodiscard]] io::TableHints hints() const {
    io::TableHints hints = settings_.table_hints;
    const auto has = [this](const Headings& headings, const std::vector<std::string>& names) {
      return !columns(headings, names).empty();
    };
    hints.resembles_heading = [this](const Headings& headings) {
      return has_pair(headings, geographic_names) || has_pair(headings, position_names);
    };
    hints.advice = [=](const Headings& headings) -> std::string {
      if (has(headings, {"depth"})) return "Heights count upward: give a column 'upward' with the depths' sign changed";
      return "Expected easting, northing and upward, or their names in [input.variables]; longitude and latitude serve "
             "too";
    };
    return hints;
  }

  /// Geosoft writes a row of dummies where a line has no fix. `columns` are those of the positions.
  void drop_rows_without_position(Survey& survey, const std::vector<std::size_t>& columns) const {
    std::vector<std::size_t> kept, dummies;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
      const gravity::Point& at = survey.stations[row];
      const auto* const gap = std::ranges::find_if(at, [](double value) { return std::isnan(value); });
      if (at[0] == at[1] && is_undeclared_code(at[0], settings_.missing_value, Codes::values))
        refuse_code(concat(table_.place(row), ": its position"), at[0]);
      if (std::isnan(at[0]) && std::isnan(at[1])) {
        dummies.push_back(row);
      } else if (gap != at.end()) {
        fail(table_.place(row), ": the column '", name_of(columns[gap - at.begin()]),
             "' has no value; expected a coordinate");
      } else {
        kept.push_back(row);
      }
    }
    if (dummies.empty()) return;
    settings_.warn(concat(table_.place(dummies[0]), ": skipped ", dummies.size(),
                          dummies.size() == 1 ? " row" : " rows", " without a position"));
    survey.keep(kept);
  }

  /// The columns with the name that [input.variables] gives for the first of `names`, or else with the best of them.
  [[nodiscard]] std::vector<std::size_t> columns(const Headings& headings, std::vector<std::string> names) const {
    if (settings_.variables.contains(names[0])) names = {settings_.variables.at(names[0])};
    std::vector<std::size_t> found;
    for (auto name = names.begin(); name != names.end() && found.empty(); ++name) {
      for (std::size_t column = 0; column < headings.size(); ++column) {
        const auto& [text, units] = headings[column];
        const auto is_spelt = [&](const std::string& spelling) {
          return io::to_lower(spelling) == io::to_lower(*name);
        };
        if (is_spelt(text) || is_spelt(concat(text, " (", units, ")")) || is_spelt(concat(text, "(", units, ")")))
          found.push_back(column);
      }
    }
    return found;
  }

  [[nodiscard]] bool has_positions(const Headings& headings) const {
    return (has_pair(headings, position_names) || has_pair(headings, geographic_names)) &&
           !columns(headings, position_names[2]).empty();
  }

  [[nodiscard]] const std::string& name_of(std::size_t column) const { return table_.headings()[column].name; }

  [[nodiscard]] std::optional<std::size_t> only_column(const std::vector<std::string>& names) const {
    const std::vector<std::size_t> found = columns(table_.headings(), names);
    const bool is_mapped = settings_.variables.contains(names[0]);
    if (found.size() > 1)
      fail(table_.place(), ": ", found.size(), " columns are named '", name_of(found[0]), "'; expected one");
    if (found.empty() && is_mapped) {
      std::vector<std::string> present;
      for (const io::Heading& heading : table_.headings()) present.push_back(heading.name);
      fail(table_.place(), ": no column is named '", settings_.their_name(names[0]), "'",
           io::suggest(settings_.their_name(names[0]), present));
    }
    if (found.empty()) return std::nullopt;
    for (const std::string& other : is_mapped ? std::vector<std::string>{} : names) {
      const std::vector<std::size_t> other_candidates = columns(table_.headings(), {other});
      if (io::to_lower(name_of(found[0])) == names[0] || other_candidates.empty() || other_candidates == found)
        continue;
      fail(table_.place(), ": both '", name_of(found[0]), "' and '", name_of(other_candidates[0]), "' could be ",
           names[0], "; name one in [input.variables]");
    }
    return found[0];
  }

  [[nodiscard]] std::vector<double> numbers(std::size_t column, const std::string& from, std::string_view to,
                                            bool may_hold_codes) const {
    const auto convert = io::conversion(from, to);
    if (!convert)
      fail(table_.place(), ": the column '", name_of(column), "' is in '", from, "'; expected ",
           io::convertible_units(to));
    std::vector<double> values = table_.numbers(column);
    for (std::size_t row = 0; row < values.size(); ++row) {
      double& value = values[row];
      if (may_hold_codes && is_undeclared_code(value, settings_.missing_value, Codes::values))
        refuse_code(concat(table_.place(row), ": the column '", name_of(column), "'"), value);
      value = is_gap(value, to == "m" ? code_of_positions(settings_.missing_value) : settings_.missing_value)
                  ? NAN
                  : (*convert)(value);
    }
    return values;
  }

  [[nodiscard]] std::optional<std::size_t> column_of(const gravity::ComponentInfo& entry) const {
    return only_column(names_for(entry.component, settings_.axes == "ned"));
  }
  [[nodiscard]] std::ptrdiff_t observed_fields() const {
    return std::ranges::count_if(gravity::all_components,
                                 [&](const auto& entry) { return column_of(entry).has_value(); });
  }

  [[nodiscard]] Observed observations(const gravity::ComponentInfo& entry, std::size_t column) const {
    const auto units = std::ranges::find_if(
        units_, [&](const std::string& name) { return io::conversion(name, entry.units()).has_value(); });
    if (units == units_.end() || (!settings_.axes && !is_magnetic(entry.component))) {
      fail(table_.place(), ": the column '", name_of(column), "' holds observed ", entry.name,
           "; expected input.units (such as \"", entry.units(),
           R"x(") and input.axes ("enu" if its z points up; "end" or "ned" if down))x");
    }
    const std::string& stated = table_.headings()[column].units;
    const auto own = io::conversion(stated.empty() ? *units : stated, entry.units());
    if (!own || own->scale != io::conversion(*units, entry.units())->scale)
      fail(table_.place(), ": the column '", name_of(column), "' is in '", stated, "', but input.units says '", *units,
           "'");
    Observed observed{numbers(column, *units, entry.units(), true)};
    const bool says_up = is_magnetic(entry.component) && io::to_lower(name_of(column)) == entry.name;
    if (has_other_sign(entry.component, settings_) && !says_up)
      std::ranges::transform(observed.values, observed.values.begin(), std::negate<>());
    std::vector names{concat(entry.name, "_uncertainty"), name_of(column) + "_uncertainty"};
    if (observed_fields() == 1) names.emplace_back("uncertainty");
    if (const auto errors = only_column(names)) {
      const std::string& theirs = table_.headings()[*errors].units;
      observed.uncertainties = numbers(*errors, theirs.empty() ? *units : theirs, entry.units(), true);
      for (std::size_t row = 0; row < table_.rows(); ++row) {
        if (observed.uncertainties[row] < 0)
          fail(table_.place(row), ": the column '", name_of(*errors), "' is negative; expected a standard deviation");
      }
    }
    return observed;
  }

  const GravitySettings& settings_;
  Config::Names units_ = settings_.units.value_or(Config::Names{});
  io::TextTable table_;
};

}  // namespace

Survey read_station_table(std::string text, const GravitySettings& settings) {
  return StationTable(std::move(text), settings).read();
}

}  // namespace geokos::driver
