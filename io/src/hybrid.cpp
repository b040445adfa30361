#include "geokos/io/hybrid.hpp"

#include <algorithm>

#include "geokos/core/error.hpp"
#include "geokos/io/coordinates.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

/// Joining files along time can repeat the coefficients for each.
std::vector<double> read_first(const Source& source, const Variable& variable, std::size_t count) {
  std::vector<double> values = source.read_all(variable);
  for (std::size_t i = count; i < values.size(); ++i) {
    if (values[i] != values[i - count])
      fail(source.origin(), ": ", variable.name, " changes along ", variable.dimensions[0].name,
           "; expected one set of levels");
  }
  values.resize(count);
  return values;
}

/// [Pa]
double read_reference(const Source& source, const Variable& pressure) {
  return source.conversion_to("Pa", pressure, "Pa")(read_first(source, pressure, 1)[0]);
}

/// [Pa] CAM gives `a` as a share of a reference pressure.
double unit_of(const Source& source, const Variable& a, double largest, const Variable* reference) {
  if (const auto to_si = conversion(a.text("units"), "Pa")) return to_si->scale;
  if (largest > 1) return 1;
  for (const char* name : {"P0", "p0"}) reference = reference != nullptr ? reference : source.header().find(name);
  if (reference == nullptr || element_count(reference->shape()) == 0) return 1e5;
  const double value = read_reference(source, *reference);
  if (!(value > 2000))
    fail(source.origin(), ": ", reference->name, " is ", value, " Pa; expected about 100000, or its units");
  return value;
}

/// One value for each level, or each layer's two bounds, perhaps repeated for each time.
std::optional<std::vector<double>> read_coefficient(const Source& source, const Variable& variable, std::size_t count) {
  std::span<const Dimension> dimensions = variable.dimensions;
  if (dimensions.size() > 1 && dimensions[0].size > 0 && direction_of(source, dimensions[0]) == Direction::time)
    dimensions = dimensions.subspan(1);
  if (count > 0 && dimensions.size() == 1 && dimensions[0].size == count) return read_first(source, variable, count);
  if (count < 2 || dimensions.size() != 2 || dimensions[0].size != count - 1 || dimensions[1].size != 2)
    return std::nullopt;
  const std::vector<double> pairs = read_first(source, variable, 2 * (count - 1));
  // Each pair may be in either order; neighbours share a bound.
  for (const std::size_t first : {0U, 1U}) {
    std::vector<double> edges{pairs[first]};
    for (std::size_t k = 0; k + 1 < count && pairs[2 * k + first] == edges.back(); ++k)
      edges.push_back(pairs[2 * k + 1 - first]);
    if (edges.size() == count) return edges;
  }
  return std::nullopt;
}

std::optional<StoredLevels> read_levels(const Source& source, const Variable* a, const Variable* b, std::size_t count,
                                        const Variable* reference = nullptr) {
  if (a == nullptr || b == nullptr || b->shape() != a->shape()) return std::nullopt;
  auto a_values = read_coefficient(source, *a, count), b_values = read_coefficient(source, *b, count);
  if (!a_values || !b_values) return std::nullopt;
  const double unit = unit_of(source, *a, std::ranges::max(*a_values), reference);
  for (double& value : *a_values) value *= unit;
  const Dimension& last = a->dimensions.back();
  return StoredLevels{{*a_values, *b_values},
                      concat(a->name, " and ", b->name),
                      source.origin(),
                      last.size == count ? last : Dimension{"", count}};
}

/// `holder` is a coordinate, or its bounds.
std::optional<StoredLevels> by_formula(const Source& source, const Variable& coordinate, const Variable& holder,
                                       std::size_t count) {
  const auto term = [&](std::string_view name) { return formula_term(source, holder, name); };
  if (standard_name_of(coordinate) != "atmosphere_sigma_coordinate") {
    if (term("ps") == nullptr) return std::nullopt;  // hybrid heights have an `a` and a `b` too
    return read_levels(source, term("ap") != nullptr ? term("ap") : term("a"), term("b"), count, term("p0"));
  }
  const auto sigma = read_coefficient(source, holder, count);
  if (!sigma) return std::nullopt;
  const Variable* top = formula_term(source, coordinate, "ptop");
  const double top_pressure = top != nullptr && element_count(top->shape()) > 0 ? read_reference(source, *top) : 0;
  StoredLevels levels{{*sigma, *sigma}, holder.name, source.origin(), {"", count}};
  for (double& a : levels.a) a = top_pressure * (1 - a);
  return levels;
}

/// ECMWF's files number their levels, and leave the coefficients to a published table.
std::optional<StoredLevels> by_numbers(const Source& source, const Variable& coordinate, LevelsOf what) {
  constexpr std::size_t count = 137;
  const std::vector<double> numbers = source.read_all(coordinate);
  const auto is_number = [](double value) { return value >= 1 && value == std::floor(value); };
  if (conversion(coordinate.text("units"), "Pa") || conversion(coordinate.text("units"), "m") || numbers.empty() ||
      !std::ranges::all_of(numbers, is_number) || std::ranges::max(numbers) != count)
    return std::nullopt;
  const atmosphere::HybridLevels table = atmosphere::published_levels(count).value_or(atmosphere::HybridLevels{});
  StoredLevels levels{{}, "ECMWF's 137 levels", source.origin(), {}};
  const auto add = [&](std::size_t above, std::size_t below) {
    levels.a.push_back(0.5 * (table.a.at(above) + table.a.at(below)));
    levels.b.push_back(0.5 * (table.b.at(above) + table.b.at(below)));
  };
  if (what == LevelsOf::layers) {
    for (const double number : numbers) add(static_cast<std::size_t>(number) - 1, static_cast<std::size_t>(number));
    levels.dimension = coordinate.dimensions[0];
    return levels;
  }
  if (std::ranges::min(numbers) != static_cast<double>(count + 1 - numbers.size())) return std::nullopt;
  for (std::size_t edge = count - numbers.size(); edge <= count; ++edge) add(edge, edge);
  if (numbers.front() > numbers.back()) levels.turn_over();
  return levels;
}

}  // namespace

std::optional<StoredLevels> find_hybrid_levels(const Sources& sources, LevelsOf what, std::size_t count) {
  using Pairs = std::vector<std::pair<const char*, const char*>>;
  const Pairs names = what == LevelsOf::layers ? Pairs{{"hyam", "hybm"}, {"ap", "b"}, {"a", "b"}}
                                               : Pairs{{"hyai", "hybi"}, {"ak", "bk"},          {"Ap", "Bp"},
                                                       {"pk", "bk"},     {"ap_bnds", "b_bnds"}, {"a_bnds", "b_bnds"}};
  for (const auto& source : sources) {
    const Header& header = source->header();
    for (const auto& [a, b] : names) {
      if (auto levels = read_levels(*source, header.find(a), header.find(b), count)) return levels;
    }
    // GFS keeps them as attributes.
    const atmosphere::HybridLevels listed{header.attributes.numbers("ak"), header.attributes.numbers("bk")};
    if (what == LevelsOf::interfaces && count > 0 && listed.a.size() == count && listed.b.size() == count)
      return StoredLevels{listed, "the attributes ak and bk", source->origin(), {"", count}};
  }
  return std::nullopt;
}

std::optional<StoredLevels> find_hybrid_levels(const Sources& sources, LevelsOf what, const Source& source,
                                               const Dimension& layers) {
  const std::size_t count = layers.size + (what == LevelsOf::interfaces ? 1 : 0);
  if (auto levels = find_hybrid_levels(sources, what, count)) return levels;
  const Variable* coordinate = coordinate_of(source, layers);
  if (coordinate == nullptr) return std::nullopt;
  const Variable* holder = what == LevelsOf::layers ? coordinate : bounds_of(source, *coordinate);
  if (auto levels = holder != nullptr ? by_formula(source, *coordinate, *holder, count) : std::nullopt) {
    if (what == LevelsOf::layers) levels->dimension = layers;
    return levels;
  }
  // A file's own interfaces come before the table.
  if (what == LevelsOf::layers && find_hybrid_levels(sources, LevelsOf::interfaces, count + 1)) return std::nullopt;
  return by_numbers(source, *coordinate, what);
}

}  // namespace geokos::io
