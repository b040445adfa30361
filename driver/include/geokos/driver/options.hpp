#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace geokos::driver {

/// The command line.
struct Options {
  std::string command;  ///< empty if `help` is all that was asked for
  std::string help;
  std::string config, scheme;
  std::string first_file, second_file;
  std::vector<std::string> settings;  ///< KEY=VALUE; flags that stand for keys are here too
  std::vector<std::string> fields;
  std::string input, picture, only_case;
  std::string saved_reference, junit;
  std::optional<std::int64_t> item;
  std::size_t items = 0;
  std::optional<int> repeat;
  bool json = false;
  bool quiet = false;
};

/// `arguments` starts with the program's name. Throws on bad usage.
Options parse_options(const std::vector<std::string>& arguments);

}  // namespace geokos::driver
