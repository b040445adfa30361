// Reads a configuration's keys as switches, numbers, names and paths.

#include <cstdlib>
#include <ranges>

#include "config_state.hpp"
#include "toml_advice.hpp"

namespace geokos::driver {
namespace {

std::string range_of(double lowest, double highest) {
  return lowest < -1e300 && highest > 1e300 ? "" : concat(", ", lowest, " to ", highest);
}

/// What to type, if a number or a switch is in quotes.
std::string quotes_hint(const std::string& key, const toml::node& node) {
  const std::string text = node.value_or(std::string());
  const auto number = io::parse_number(text);
  if (!number && text != "true" && text != "false") return "";
  return concat(", without quotes: ", key.substr(key.rfind('.') + 1), " = ",
                number ? io::format_number(*number) : text);
}

/// A path as a shell or Windows would read it: with the home folder for ~, and / for each backslash.
std::string as_meant(const Config& config, const std::string& key, std::string path) {
  if (std::ranges::any_of(path, [](unsigned char c) { return c < ' '; }))
    config.reject(key,
                  concat("is ", io::quote(path), ", where a backslash has made a control character", backslash_hint));
  std::ranges::replace(path, '\\', '/');
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : path;
}

}  // namespace

std::optional<bool> Config::flag(const Key& asked) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "true or false");
  if (node == nullptr) return std::nullopt;
  // Files store switches as 0 and 1, and so may a configuration.
  if (const auto number = node->value_exact<std::int64_t>(); number == 0 || number == 1)
    return recorded<bool>(asked, number == 1);
  if (!node->is_boolean()) reject(key, concat("is ", show(*node), "; expected true or false", quotes_hint(key, *node)));
  return recorded(asked, node->value<bool>());
}

std::optional<std::int64_t> Config::integer(const Key& asked, std::int64_t lowest, std::int64_t highest) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, concat("a whole number, ", lowest, " to ", highest));
  if (node == nullptr) return std::nullopt;
  const auto number = state_->number_of(key);
  const auto value = node->is_integer() ? node->value<std::int64_t>()
                     : number           ? static_cast<const toml::node&>(toml::value(*number)).value<std::int64_t>()
                                        : std::nullopt;
  if (!value || *value < lowest || *value > highest) {
    reject(key, concat("is ", show(*node), "; expected a whole number from ", lowest, " to ", highest,
                       number ? "" : quotes_hint(key, *node)));
  }
  return recorded(asked, value);
}

std::optional<double> Config::number(const Key& asked, double lowest, double highest) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "a number" + range_of(lowest, highest));
  if (node == nullptr) return std::nullopt;
  const auto value = state_->number_of(key);
  if (value && *value >= lowest && *value <= highest) return recorded(asked, value);
  reject(key, concat("is ", show(*node), "; expected a number from ", lowest, " to ", highest,
                     value ? "" : quotes_hint(key, *node)));
}

std::optional<std::vector<double>> Config::numbers(const Key& asked, double lowest, double highest) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "numbers" + range_of(lowest, highest));
  if (node == nullptr) return std::nullopt;
  std::vector<double> values;
  const auto add = [&](std::optional<double> value, const std::string& shown) {
    if (!(value >= lowest && value <= highest))
      reject(key, concat("holds ", shown, "; expected numbers from ", lowest, " to ", highest));
    values.push_back(*value);
  };
  const auto add_words = [&](std::string_view text) {
    for (const std::string_view word : io::split(text, ", []")) {
      const std::size_t dash = io::parse_number(word) ? std::string_view::npos : word.find('-', 1);
      const auto first = io::parse_number(word.substr(0, dash));
      add(first, io::quote(word));
      if (dash == std::string_view::npos) continue;
      const double last = io::parse_number(word.substr(dash + 1)).value_or(NAN), count = last - values.back();
      if (!(count >= 0 && count <= 1e6 && count == std::floor(count) && last == std::floor(last)))
        reject(key, concat("holds ", io::quote(word), "; expected a rising range of whole numbers, such as 1-15"));
      while (values.back() < last) add(values.back() + 1, io::quote(word));
    }
  };
  const auto add_node = [&](const toml::node& entry) {
    if (entry.is_string()) {
      add_words(entry.as_string()->get());
    } else {
      add(entry.is_number() ? entry.value<double>() : std::nullopt, show(entry));
    }
  };
  for_each_entry(*node, add_node);
  if (values.empty()) reject(key, "is empty; expected at least one number");
  return recorded(asked, std::optional(values));
}

std::optional<std::string> Config::text(const Key& asked, bool may_be_empty) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "text");
  if (node == nullptr) return std::nullopt;
  if (!node->is_string() || (!may_be_empty && node->as_string()->get().empty()))
    reject(key, concat("is ", show(*node), "; expected a name in quotes"));
  return recorded(asked, node->value<std::string>());
}

std::optional<std::string> Config::choice(const Key& asked, const Names& allowed) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, io::list_alternatives(allowed));
  if (node == nullptr) return std::nullopt;
  std::string value = node->value_or(std::string());
  if (std::ranges::find(allowed, value) == allowed.end())
    reject(key, concat("is ", show(*node), io::suggest(value, allowed)));
  return recorded(asked, std::optional(value));
}

std::optional<Config::Names> Config::choices(const Key& asked, const Names& allowed, bool may_repeat) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "any of " + io::join(allowed, ", "));
  if (node == nullptr) return std::nullopt;
  Names names;
  const auto add = [&](const toml::node& entry) {
    const std::string text = entry.value_or(std::string());
    if (text.empty()) reject(key, concat("holds ", show(entry), "; expected names in quotes"));
    for (const std::string_view name : io::split(text, ", ")) {
      if (std::ranges::find(allowed, name) == allowed.end())
        reject(key, concat("holds '", name, "'", io::suggest(name, allowed)));
      if (may_repeat || std::ranges::find(names, name) == names.end()) names.emplace_back(name);
    }
  };
  for_each_entry(*node, add);
  if (names.empty()) reject(key, "is empty; expected at least one name");
  return recorded(asked, std::optional(names));
}

std::vector<std::filesystem::path> Config::input_paths(const Key& asked) {
  const std::string& key = asked.name;
  const toml::node* node = state_->ask(asked, "paths");
  if (node == nullptr) return {};
  const std::filesystem::path base = state_->was_set(key) ? "" : state_->folder();
  std::vector<std::filesystem::path> paths;
  for_each_entry(*node, [&](const toml::node& entry) {
    std::string path = entry.value_or(std::string());
    if (path.empty()) reject(key, concat("is ", show(entry), "; expected a path in quotes"));
    if (std::error_code missing; !std::filesystem::exists(base / path, missing)) path = as_meant(*this, key, path);
    paths.push_back(base / path);
  });
  if (paths.empty()) reject(key, "is empty; expected at least one path");
  Names absolute(paths.size());
  std::ranges::transform(paths, absolute.begin(), resolved_path);
  recorded(asked, std::optional(absolute));
  return paths;
}

std::filesystem::path Config::input_path(const Key& asked) {
  state_->ask(asked, "a path");
  const auto paths = input_paths(asked.unrecorded());
  if (paths.size() > 1) reject(asked.name, "is a list; expected one path");
  if (paths.empty()) return {};
  recorded(asked, std::optional(resolved_path(paths[0])));
  return paths[0];
}

std::filesystem::path Config::output_path(const Key& asked) {
  const std::string& key = asked.name;
  state_->ask(asked, "a path");
  const std::filesystem::path path = text(asked.unrecorded()).value_or("");
  const std::filesystem::path folder = path.parent_path();
  std::error_code missing;
  if (!folder.empty() && std::filesystem::is_directory(folder, missing))
    return folder / as_meant(*this, key, path.filename());
  return as_meant(*this, key, path);
}

Config::Names Config::tables_in(const std::string& key) {
  state_->known.insert(key + ".NAME");
  if (state_->is_for_describing) return {"NAME"};
  const toml::table* outer = state_->table.at_path(key).as_table();
  Names names;
  if (outer == nullptr) return names;
  for (const auto& [name, node] : *outer) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c >= 128; };
    if (!node.is_table() || name.empty() || !std::ranges::all_of(name.str(), is_letter))
      reject(key, concat("holds ", io::quote(name.str()), "; expected tables such as [", key,
                         ".co2], named with letters, digits, _ and -"));
    names.emplace_back(name.str());
  }
  return names;
}

}  // namespace geokos::driver
