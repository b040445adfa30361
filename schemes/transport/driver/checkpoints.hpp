#pragma once
// A folder of a run's states, from which it resumes. It keeps the latest, and those of the snapshots, since the result
// file exists only once it is whole.

#include "results.hpp"
#include "run_identity.hpp"

namespace geokos::driver {

class Checkpoints {
 public:
  Checkpoints(std::filesystem::path folder, RunIdentity identity, const io::WindowHeader& run, std::size_t tracers);

  /// After how many windows there is a state, in rising order. Makes the folder if there is none.
  [[nodiscard]] std::vector<std::size_t> list() const;

  /// Collective.
  void save(TransportState& state, const Budgets& budgets, const Ranks& ranks) const;
  /// Throws if it is another run's, and names what differs.
  Budgets load(std::size_t windows, TransportState& state, ItemRange tracers) const;
  void remove(std::size_t windows) const;
  /// The folder too, if that leaves it empty.
  void remove_all() const;

 private:
  [[nodiscard]] std::filesystem::path path_of(std::size_t windows) const;
  void require_own(const io::Source& file) const;

  std::filesystem::path folder_;
  RunIdentity identity_;
  io::Header header_;
};

}  // namespace geokos::driver
