#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geokos/core/error.hpp"
#include "geokos/core/tables.hpp"

namespace geokos::driver {

/// A key, declared where it is read. `geokos describe` prints the declarations.
struct Key {
  std::string name;  ///< with dots: "zm.time_step"
  std::string meaning;
  std::string units{};
  std::string otherwise{};  ///< what holds without the key, if that is no plain value: "the input's"
  bool is_recorded = true;  ///< whether Config::resolved() takes its value

  [[nodiscard]] Key unrecorded() const { return {name, meaning, units, otherwise, false}; }
};

/// A key that has been read, and the values that it takes: "1 to 5".
struct KeyDescription {
  Key key;
  std::string values;
};

/// A TOML configuration. Reading a key makes it valid: once all have been read, reject_unknown_keys() names any other.
/// A missing key gives nothing, or the default `otherwise`. A bad value throws.
class Config {
 public:
  using Names = std::vector<std::string>;
  /// The values of dotted keys as text. One value is a list of one, and equal numbers have equal texts.
  using Values = std::map<std::string, Names>;

  /// An empty configuration, in which each optional table seems to be given, so that all keys get read.
  static Config for_describing();
  /// The file may be a pipe, and "-" is standard input.
  static Config from_file(const std::filesystem::path& path);
  /// `origin` names the text in messages; input paths are relative to its folder.
  Config(std::string_view text, const std::filesystem::path& origin);
  Config(Config&&) noexcept;
  Config& operator=(Config&&) noexcept;
  ~Config();

  /// "key=value" from the command line. A value that is not valid TOML is a string, or a number such as .95.
  void set(const std::string& assignment);

  /// If the command line sets `key`, an earlier `other` is dropped. It is for keys that exclude each other.
  void let_replace(const std::string& key, const std::string& other);

  std::optional<bool> flag(const Key& asked);
  std::optional<std::int64_t> integer(const Key& asked, std::int64_t lowest, std::int64_t highest);
  std::optional<double> number(const Key& asked, double lowest, double highest);
  /// A number or a list of them; a string is a list with commas, in which 1-15 is a range.
  std::optional<std::vector<double>> numbers(const Key& asked, double lowest, double highest);
  std::optional<std::string> text(const Key& asked, bool may_be_empty = false);
  std::optional<std::string> choice(const Key& asked, const Names& allowed);
  /// A list of names, which must differ unless they `may_repeat`; a string is a list with commas.
  std::optional<Names> choices(const Key& asked, const Names& allowed, bool may_repeat = false);
  /// One path or a list of them: relative to the file, or to the working folder if they came from `set`.
  std::vector<std::filesystem::path> input_paths(const Key& asked);
  /// Likewise for one path; empty if the key is missing.
  std::filesystem::path input_path(const Key& asked);
  /// Relative to the working folder; empty if the key is missing.
  std::filesystem::path output_path(const Key& asked);
  /// The names of the tables inside this one, in alphabetical order. They must be words.
  Names tables_in(const std::string& key);

  bool flag(const Key& key, bool otherwise) { return or_default(key, flag(key), otherwise); }
  std::int64_t integer(const Key& key, std::int64_t lowest, std::int64_t highest, std::int64_t otherwise) {
    return or_default(key, integer(key, lowest, highest), otherwise);
  }
  double number(const Key& key, double lowest, double highest, double otherwise) {
    return or_default(key, number(key, lowest, highest), otherwise);
  }
  std::string choice(const Key& key, const Names& allowed, const std::string& otherwise) {
    return or_default(key, choice(key, allowed), otherwise);
  }

  /// A choice among the names of an enumeration's values, in their order.
  template <class Enum>
  std::optional<Enum> enumerated(const Key& key, const auto& names) {
    const auto chosen = choice(key, {names.begin(), names.end()});
    return chosen ? std::optional(static_cast<Enum>(std::ranges::find(names, *chosen) - names.begin())) : std::nullopt;
  }
  template <class Enum>
  Enum enumerated(const Key& key, const auto& names, Enum otherwise) {
    const std::string chosen =
        choice(key, {names.begin(), names.end()}, std::string(names[static_cast<std::size_t>(otherwise)]));
    return static_cast<Enum>(std::ranges::find(names, chosen) - names.begin());
  }

  /// Reads each row of a struct of GEOKOS_KEYS from the TOML table of this name. Its values are the defaults.
  template <class Keys>
  void read_table(const std::string& table, Keys& keys) {
    Keys::for_each(keys, [&]<class Value>(const KeyInfo& row, Value& value) {
      const Key key{concat(table, ".", row.name), std::string(row.meaning), std::string(row.units)};
      if constexpr (std::is_same_v<Value, bool>) {
        value = flag(key, value);
      } else if constexpr (std::is_enum_v<Value>) {
        value = enumerated(key, row.choices, value);
      } else if constexpr (std::is_same_v<Value, int>) {
        value = static_cast<int>(integer(key, std::llround(row.lowest), std::llround(row.highest), value));
      } else {
        value = number(key, row.lowest, row.highest, value);
      }
    });
  }

  /// The keys that have been read, in that order.
  [[nodiscard]] const std::vector<KeyDescription>& keys() const;
  /// Says what holds without a key that has been read.
  void describe_default(const std::string& key, const std::string& otherwise);

  /// These do not make a key valid.
  [[nodiscard]] bool has(const std::string& key) const;
  [[nodiscard]] bool has_table(const std::string& key) const;
  [[nodiscard]] bool has_text(const std::string& key) const;
  [[nodiscard]] bool has_number(const std::string& key) const;
  [[nodiscard]] bool is_from_command_line(const std::string& key) const;
  [[nodiscard]] Values given() const;

  /// If the key is given, adds "file:line: key is not used: why" to warnings(), which the command prints.
  void warn_if_given(const std::string& key, const std::string& why);
  [[nodiscard]] const Names& warnings() const;

  void reject_unknown_keys() const;
  /// Throws "file:line: key problem".
  [[noreturn]] void reject(const std::string& key, const std::string& problem) const;
  /// Runs `work`, and rejects the key with the message of any Error from it.
  template <class Work>
  auto blame(const std::string& key, const Work& work, std::string_view lead = "") const {
    try {
      return work();
    } catch (const Error& error) {
      reject(key, concat(lead, error.what()));
    }
  }

  /// Notes the value that is in effect for a key, for resolved(). Reading a key does so too.
  template <class Value>
  void resolve(const std::string& key, const Value& value);
  /// The configuration as TOML, with all defaults filled in.
  [[nodiscard]] std::string resolved() const;

 private:
  template <class Value>
  Value or_default(const Key& key, const std::optional<Value>& given, const Value& otherwise) {
    if (key.otherwise.empty()) describe_default(key.name, concat(std::boolalpha, otherwise));
    return *recorded(key, std::optional(given.value_or(otherwise)));
  }
  template <class Value>
  std::optional<Value> recorded(const Key& key, std::optional<Value> value) {
    if (value && key.is_recorded) resolve(key.name, *value);
    return value;
  }

  struct State;
  std::unique_ptr<State> state_;
};

/// As a result file records it: absolute, and without "..".
std::string resolved_path(const std::filesystem::path& path);

}  // namespace geokos::driver
