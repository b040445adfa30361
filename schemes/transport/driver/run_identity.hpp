#pragma once
// All that decides a run's state, by which a checkpoint is known to be the run's own: its settings and its inputs.

#include "geokos/driver.hpp"

namespace geokos::driver {

class RunIdentity {
 public:
  /// Takes the keys that have been resolved so far. Reads the inputs that are small.
  RunIdentity(const Config& config, const std::vector<std::filesystem::path>& inputs);

  /// As a checkpoint stores it: a line with the version, the settings as TOML, and a comment for each input.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// A phrase for each setting or input that differs from a stored text's. A key that the stored run did not know
  /// differs only if the user has given it. The `free_keys`, which are separated by blanks, may differ.
  [[nodiscard]] std::vector<std::string> differences_from(std::string_view stored,
                                                          std::string_view free_keys = "") const;

 private:
  std::string text_;
  Config::Values given_;
};

}  // namespace geokos::driver
