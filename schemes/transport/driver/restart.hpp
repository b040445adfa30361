#pragma once
// The last state of an earlier run, as the start of this one.

#include "state_file.hpp"

namespace geokos::driver {

class Restart {
 public:
  explicit Restart(const std::filesystem::path& path);

  /// Throws unless the state is on the grid of these windows.
  [[nodiscard]] double time_in(const io::WindowHeader& windows) const;
  /// Finds the tracers by their names, and returns warnings. A new one must have been given an `initial`.
  std::vector<std::string> match(const std::vector<Tracer>& tracers);

  /// Throws unless it is the air that the windows start with.
  [[nodiscard]] StateFile::StoredAir air(Windows& windows) const;
  /// Makes one of the run's tracers the state's tracer `n`. Returns false for a new one.
  bool give_tracer(std::size_t index, const Share& share, transport::HeldState& state, std::size_t n,
                   Budgets& budgets) const;

  [[nodiscard]] std::size_t moments() const { return file_.moments(); }

 private:
  StateFile file_;
  std::vector<std::optional<std::size_t>> places_;  ///< of each of the run's tracers in the file
};

}  // namespace geokos::driver
