#pragma once

#include "geokos/tdma/problem.hpp"
#include "systems.hpp"

namespace geokos::driver {

/// The keys of a tdma run. The methods note what is in effect in the configuration.
struct TdmaSettings {
  tdma::Method method;
  tdma::Singular singular;
  bool cut_rows;  ///< whether MPI ranks split the rows rather than the systems
  std::optional<bool> periodic;
  bool single_precision;
  std::filesystem::path file;
  std::optional<Config::Names> fields;
  bool with_condition;  ///< it is slow, so `all` does not include it

  explicit TdmaSettings(Config& config);

  [[nodiscard]] SystemsInput open_input(Config& config) const;
  [[nodiscard]] bool is_periodic(const SystemsInput& input, Config& config) const;

 private:
  tdma::DiffusionCase size_;
  std::optional<std::string> row_dimension_;
  std::array<std::string, 4> variable_names_;
};

}  // namespace geokos::driver
