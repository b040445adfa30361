#pragma once
// What a Config holds, and where each of its keys came from.

#include <algorithm>
#include <functional>
#include <set>

#include "geokos/core/error.hpp"
#include "geokos/driver/config.hpp"
#include "geokos/io/text.hpp"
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

inline std::string show(const toml::node& node) {
  if (node.is_table()) return "a table";
  std::ostringstream text;
  node.visit([&](const auto& value) { text << value; });
  return text.str();
}

/// One value counts as a list of one.
inline void for_each_entry(const toml::node& node, const std::function<void(const toml::node&)>& visit) {
  if (node.is_array()) {
    std::ranges::for_each(*node.as_array(), visit);
  } else {
    visit(node);
  }
}

}  // namespace geokos::driver
