#include "geokos/driver/config.hpp"

#include <cstdlib>
#include <fstream>
#include <ranges>

#include "config_state.hpp"
#include "geokos/io/files.hpp"
#include "toml_advice.hpp"

namespace geokos::driver {

namespace {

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
