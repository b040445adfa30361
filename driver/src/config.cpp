#include "geokos/driver/config.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <ranges>
#include <set>

#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/text.hpp"
#include "toml_advice.hpp"
#include "toml_library.hpp"

namespace geokos::driver {

struct Config::State {
  std::filesystem::path origin;
  toml::table table;
  toml::table resolved;
  std::set<std::string> known;
  std::set<std::string> from_command_line;
  Names order_of_settings;
  std::vector<KeyDescription> described;
  bool is_for_describing = false;
  Names warnings;

  const toml::node* ask(const Key& key, const std::string& values) {
    if (known.insert(key.name).second) described.push_back({key, values});
    return table.at_path(key.name).node();
  }

  [[nodiscard]] bool was_set(const std::string& key) const {
    for (std::size_t dot = key.find('.'); dot != std::string::npos; dot = key.find('.', dot + 1)) {
      if (from_command_line.contains(key.substr(0, dot))) return true;
    }
    return from_command_line.contains(key) || (has_key_in(from_command_line, key) && line_of(key) == 0);
  }

  static bool has_key_in(const std::set<std::string>& keys, const std::string& table_name) {
    const auto next = keys.lower_bound(table_name + ".");
    return next != keys.end() && next->starts_with(table_name + ".");
  }

  /// The command line may also spell a number as TOML does not: .95, 1200. or 1d3.
  [[nodiscard]] std::optional<double> number_of(const std::string& key) const {
    const auto node = table.at_path(key);
    if (node.is_string() && was_set(key)) return io::parse_number(io::trim(node.as_string()->get()));
    return node.is_number() ? std::optional(node.value_or(double{NAN})) : std::nullopt;
  }

  /// Paths in a configuration that came through a pipe or a descriptor are relative to the working folder.
  [[nodiscard]] std::filesystem::path folder() const {
    const std::filesystem::path parent = origin.parent_path();
    return parent == "/dev" || parent == "/dev/fd" || parent == "/proc/self/fd" ? "" : parent;
  }

  [[nodiscard]] unsigned line_of(const std::string& key) const {
    const toml::node* node = table.at_path(key).node();
    return node == nullptr ? 0 : node->source().begin.line;
  }

  [[nodiscard]] std::string place(const std::string& key) const {
    if (was_set(key)) return "the command line";
    return line_of(key) == 0 ? origin.string() : concat(origin.string(), ":", line_of(key));
  }

  /// The valid names directly inside a table; `prefix` is empty or ends with a dot.
  [[nodiscard]] Names names_in(const std::string& prefix) const {
    std::set<std::string> names;
    for (const std::string& key : known) {
      if (key.starts_with(prefix))
        names.insert(key.substr(prefix.size(), key.find('.', prefix.size()) - prefix.size()));
    }
    return {names.begin(), names.end()};
  }

  [[noreturn]] void reject_unknown(const std::string& prefix, const std::string& name, const std::string& kind) const {
    std::string hint = io::suggest(name, names_in(prefix));
    const auto elsewhere =
        std::ranges::find_if(known, [&](const std::string& key) { return ("." + key).ends_with("." + name); });
    if (elsewhere != known.end()) {
      hint = *elsewhere == name ? "; it belongs before the first table"
                                : concat("; it belongs in [", elsewhere->substr(0, elsewhere->rfind('.')), "]");
    }
    fail(place(prefix + name), ": unknown ", kind, " '", name, "'",
         prefix.empty() ? "" : concat(" in [", prefix.substr(0, prefix.size() - 1), "]"), hint);
  }

  void check_keys(const toml::table& inner, const std::string& prefix) const {  // NOLINT(misc-no-recursion)
    for (const auto& [name, node] : inner) {
      const std::string key = prefix + std::string(name.str());
      const bool is_plain = name.str().find('.') == std::string_view::npos;
      if (is_plain && known.contains(key)) continue;
      if (!is_plain || !has_key_in(known, key))
        reject_unknown(prefix, std::string(name.str()), node.is_table() ? "table" : "key");
      if (!node.is_table()) fail(place(key), ": ", key, " is a value; expected a table, [", key, "]");
      check_keys(*node.as_table(), key + ".");
    }
  }
};

namespace {

std::string show(const toml::node& node) {
  if (node.is_table()) return "a table";
  std::ostringstream text;
  node.visit([&](const auto& value) { text << value; });
  return text.str();
}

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

/// One value counts as a list of one.
void for_each_entry(const toml::node& node, const std::function<void(const toml::node&)>& visit) {
  if (node.is_array()) {
    std::ranges::for_each(*node.as_array(), visit);
  } else {
    visit(node);
  }
}

void gather(const toml::table& table, const std::string& prefix, Config::Values& values) {  // NOLINT(misc-no-recursion)
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    const auto add = [&](const toml::node& entry) {
      values[key].push_back(entry.is_number() ? io::format_number(entry.value_or(double{NAN}))
                                              : entry.value_or(show(entry)));
    };
    node.is_table() ? gather(*node.as_table(), key + ".", values) : for_each_entry(node, add);
  }
}

/// A pipe can be read once, so its text stays in the environment, for a GPU's build that may take over.
std::string read_pipe(const std::filesystem::path& path) {
  constexpr const char* kept_text = "GEOKOS_PIPED_CONFIGURATION";
  constexpr std::size_t most_bytes = 100'000;  // Linux allows a variable 128 kB
  if (const char* kept = std::getenv(kept_text)) return kept;
  std::string text(most_bytes + 1, '\0');
  text.resize(std::ifstream(path, std::ios::binary).read(text.data(), most_bytes + 1).gcount());
  if (text.empty()) fail(path.string(), ": the pipe is empty; under mpirun, name a file");
  if (text.size() > most_bytes) fail(path.string(), ": over 100 kB is too much for a pipe; name a file");
  setenv(kept_text, text.c_str(), 1);
  return text;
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

template <class Value>
void assign(toml::table& root, const std::string& key, Value&& value) {
  const auto parts = io::split(key, ".");
  toml::table* table = &root;
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    table = table->emplace<toml::table>(parts[i]).first->second.as_table();
    if (table == nullptr) fail("--set: ", parts[i], " in ", key, " is a value; expected a table");
  }
  table->insert_or_assign(parts.back(), std::forward<Value>(value));
}

}  // namespace

std::string resolved_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal().string();
}

Config Config::for_describing() {
  Config config("", "");
  config.state_->is_for_describing = true;
  return config;
}

Config Config::from_file(const std::filesystem::path& path) {
  const std::filesystem::path file = path == "-" ? "/dev/stdin" : path;
  if (std::error_code missing; std::filesystem::is_fifo(file, missing)) return {read_pipe(file), file};
  if (io::is_hdf5_or_netcdf(file))
    fail(path.string(), ": this is a data file; expected a TOML configuration (see 'geokos init')");
  return {io::read_text(file), file};
}

Config::Config(std::string_view text, const std::filesystem::path& origin) : state_(std::make_unique<State>()) {
  state_->origin = origin;
  const std::vector<std::string_view> lines = io::split_lines(text);
  try {
    state_->table = toml::parse(io::join({lines.begin(), lines.end()}, "\n") + "\n");  // TOML takes no CR alone
  } catch (const toml::parse_error& error) {
    const auto [line, column] = error.source().begin;
    fail(origin.string(), ":", line, ":", column, ": ", error.description(),
         toml_advice(line - 1 < lines.size() ? lines[line - 1] : "", error.description()));
  }
}

Config::Config(Config&&) noexcept = default;
Config& Config::operator=(Config&&) noexcept = default;
Config::~Config() = default;

void Config::set(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string key(io::trim(assignment.substr(0, equals)));
  if (equals == std::string::npos || io::split(key, ".").empty())
    fail("--set: found '", assignment, "'; expected KEY=VALUE");
  const std::string value = assignment.substr(equals + 1);
  state_->from_command_line.insert(key);
  state_->order_of_settings.push_back(key);
  try {
    toml::table parsed = toml::parse("value = " + value);
    parsed["value"].node()->visit([&](auto& node) { assign(state_->table, key, node); });
  } catch (const toml::parse_error&) {
    assign(state_->table, key, value);
  }
}

void Config::let_replace(const std::string& key, const std::string& other) {
  const auto latest = state_->order_of_settings | std::views::reverse;
  if (std::ranges::find(latest, key) >= std::ranges::find(latest, other)) return;
  const std::size_t dot = other.rfind('.');
  if (auto* table = state_->table.at_path(other.substr(0, dot)).as_table()) table->erase(other.substr(dot + 1));
}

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

const std::vector<KeyDescription>& Config::keys() const { return state_->described; }

void Config::describe_default(const std::string& key, const std::string& otherwise) {
  for (KeyDescription& each : state_->described) {
    if (each.key.name == key) each.key.otherwise = otherwise;
  }
}

bool Config::has_table(const std::string& key) const { return has(key) || state_->is_for_describing; }
bool Config::has_number(const std::string& key) const { return state_->number_of(key).has_value(); }

bool Config::has(const std::string& key) const { return state_->table.at_path(key).node() != nullptr; }

bool Config::has_text(const std::string& key) const {
  return state_->table.at_path(key).is_string() && !has_number(key);
}

bool Config::is_from_command_line(const std::string& key) const { return has(key) && state_->was_set(key); }

Config::Values Config::given() const {
  Values values;
  gather(state_->table, "", values);
  return values;
}

void Config::warn_if_given(const std::string& key, const std::string& why) {
  if (!has(key)) return;
  const std::string warning = concat(state_->place(key), ": ", key, " is not used: ", why);
  if (std::ranges::count(state_->warnings, warning) == 0) state_->warnings.push_back(warning);
}

const Config::Names& Config::warnings() const { return state_->warnings; }

void Config::reject_unknown_keys() const { state_->check_keys(state_->table, ""); }

void Config::reject(const std::string& key, const std::string& problem) const {
  fail(state_->place(key), ": ", key, " ", problem);
}

template <class Value>
void Config::resolve(const std::string& key, const Value& value) {
  if constexpr (std::is_same_v<Value, Names> || std::is_same_v<Value, std::vector<double>>) {
    toml::array list;
    list.insert(list.end(), value.begin(), value.end());
    assign(state_->resolved, key, list);
  } else {
    assign(state_->resolved, key, value);
  }
}
template void Config::resolve(const std::string&, const bool&);
template void Config::resolve(const std::string&, const int&);
template void Config::resolve(const std::string&, const std::int64_t&);
template void Config::resolve(const std::string&, const double&);
template void Config::resolve(const std::string&, const std::string&);
template void Config::resolve(const std::string&, const Names&);
template void Config::resolve(const std::string&, const std::vector<double>&);

std::string Config::resolved() const { return concat(state_->resolved, "\n"); }

}  // namespace geokos::driver
