// `geokos describe`: a scheme's keys and fields as Markdown, from the declarations that a run itself reads.
#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// The first row is the heading. Cells are padded, so that the text reads well on a terminal too.
std::string markdown_table(Rows rows) {
  constexpr std::size_t widest_padding = 40;
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t n = 0; n + 1 < row.size(); ++n)
      widths[n] = std::max(widths[n], row[n].size() <= widest_padding ? row[n].size() : 0);
  }
  rows.emplace(rows.begin() + 1, widths.size(), "---");
  std::string text;
  for (auto& row : rows) {
    for (std::size_t n = 0; n < row.size(); ++n) row[n].resize(std::max(row[n].size(), widths[n]), ' ');
    text += concat("| ", io::join(row, " | "), " |\n");
  }
  return text;
}

/// Keys of one table that differ only in their names, such as those of input.variables, share a row.
std::string describe_keys(const Config& config) {
  Rows rows{{"key", "values", "units", "default", "meaning"}};
  std::vector<Config::Names> names(1);
  for (const auto& [key, values] : config.keys()) {
    if (key.name == "scheme") continue;
    const std::size_t leaf = key.name.rfind('.') + 1;
    const std::vector<std::string> row{key.name.substr(0, leaf), values, key.units, key.otherwise, key.meaning};
    const std::size_t place = std::ranges::find(rows, row) - rows.begin();
    if (place == rows.size()) rows.push_back(row);
    names.resize(rows.size());
    names[place].push_back(key.name.substr(leaf));
  }
  for (std::size_t n = 1; n < rows.size(); ++n) {
    rows[n][0] = concat("`", rows[n][0], names[n].size() > 1 ? "NAME" : names[n][0], "`");
    if (names[n].size() > 1) rows[n].back() += "; NAME is " + io::list_alternatives(names[n]);
  }
  return "\n## Keys\n\n" + markdown_table(rows);
}

std::string describe_fields(const std::vector<FieldInfo>& fields, Role role) {
  const bool are_inputs = role == Role::input;
  Rows rows{
      {"field", "axes", "units", are_inputs ? "valid range" : "type", are_inputs ? "needed" : "written", "meaning"}};
  for (const FieldInfo& field : fields) {
    if (field.role != role) continue;
    const bool has_range = std::isfinite(field.lowest) || std::isfinite(field.highest);
    const std::string range = has_range ? concat(field.lowest, " to ", field.highest) : "";
    const char* type = field.content == Content::level_index ? "level index" : field.is_integer() ? "integer" : "real";
    const auto axes = io::split(field.axes(), " ");
    rows.push_back({concat("`", field.name, "`"), io::join({axes.begin(), axes.end()}, ", "), std::string(field.units),
                    are_inputs ? range : type,
                    are_inputs ? (field.is_required() ? "yes" : "no") : (field.is_main ? "by default" : "if named"),
                    std::string(field.long_name)});
  }
  return concat(are_inputs ? "\n## Inputs\n\n" : "\n## Results\n\n", markdown_table(rows));
}

}  // namespace

Command plan_describe(const Options& options) {
  Config config = Config::for_describing();
  const std::string title =
      concat("# ", options.scheme, "\n\n`", program().name, " describe ", options.scheme, "` prints this page.\n");
  if (const Tool* tool = find_tool(options.scheme)) {
    tool->read_keys(config);
    return plan_printing(title + describe_keys(config));
  }
  config.set("scheme=" + find_scheme(options.scheme).name);
  const Settings settings(std::move(config));
  return plan_printing(title + describe_keys(settings.config) + describe_fields(settings.scheme.fields, Role::input) +
                       describe_fields(settings.scheme.fields, Role::output));
}

}  // namespace geokos::driver
