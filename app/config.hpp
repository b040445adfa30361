#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace geokos::app {

/// A TOML configuration, read by dotted keys such as "zm.time_step". Asking for a key makes it valid: once all
/// have been asked for, reject_unknown_keys() names any other. A missing key gives nothing; a bad value throws.
class Config {
 public:
  using Names = std::vector<std::string>;

  /// The values of dotted keys as text. One value is a list of one, and equal numbers have equal texts.
  using Values = std::map<std::string, Names>;

  /// The file may be a pipe, and "-" is standard input.
  static Config from_file(const std::filesystem::path& path);
  /// `origin` names the text in messages; input paths are relative to its folder.
  Config(std::string_view text, const std::filesystem::path& origin);
  Config(Config&&) noexcept;
  Config& operator=(Config&&) noexcept;
  ~Config();

  /// "key=value" from the command line. A value that is not valid TOML is a string, or a number such as .95.
  void set(const std::string& assignment);

  std::optional<bool> flag(const std::string& key);
  std::optional<std::int64_t> integer(const std::string& key, std::int64_t lowest, std::int64_t highest);
  std::optional<double> number(const std::string& key, double lowest, double highest);
  /// A number or a list of them; a string is a list with commas, in which 1-15 is a range.
  std::optional<std::vector<double>> numbers(const std::string& key, double lowest, double highest);
  std::optional<std::string> text(const std::string& key, bool may_be_empty = false);
  std::optional<std::string> choice(const std::string& key, const Names& allowed);
  /// A list of distinct names; a string is a list with commas.
  std::optional<Names> choices(const std::string& key, const Names& allowed);
  /// One path or a list of them: relative to the file, or to the working folder if they came from `set`.
  std::vector<std::filesystem::path> input_paths(const std::string& key);

  /// Relative to the working folder; empty if the key is missing.
  std::filesystem::path output_path(const std::string& key);

  /// The names of the tables inside this one, in alphabetical order. They must be words.
  Names tables_in(const std::string& key);

  /// These do not make a key valid.
  [[nodiscard]] bool has(const std::string& key) const;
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

  /// Notes the value that is in effect for a key, for resolved().
  template <class Value>
  void resolve(const std::string& key, const Value& value);
  /// The configuration as TOML, with all defaults filled in.
  [[nodiscard]] std::string resolved() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace geokos::app
