#pragma once
// A folder of a run's states, from which it resumes. It keeps the two latest, and those of the snapshots, since the
// result file exists only once it is whole.

#include "run_identity.hpp"
#include "state_file.hpp"

namespace geokos::driver {

class Checkpoints {
 public:
  Checkpoints(std::filesystem::path folder, RunIdentity identity, const io::WindowHeader& run,
              const std::vector<Tracer>& tracers);

  /// Collective. Makes and locks the folder. Throws if it holds another run's states, or only damaged ones.
  void open(const Ranks& ranks);

  /// Collective. Loads the latest sound state after `budgets.windows`, up to `last`. Returns whether there was one.
  bool load_latest(std::size_t last, transport::HeldState& state, Budgets& budgets, const RankPart& part);
  /// Collective. Once the state is on the disk, the older ones but the last are removed, unless they are snapshots'.
  void save(transport::HeldState& state, const Budgets& budgets, const TransportResults& results, const RankPart& part);
  /// Collective. What `compute` gave for this name in an earlier run, or else gives now.
  std::vector<double> remembered(const std::string& name, const std::function<std::vector<double>()>& compute,
                                 const Ranks& ranks);
  /// The folder too, if that leaves it empty. It does nothing if a longer run has got further.
  void remove_all(bool keeps_remembered);

  /// Of each damaged state that was passed over.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::filesystem::path path_of(std::size_t windows) const;
  [[nodiscard]] std::string list_folder() const;
  [[nodiscard]] bool belongs_to_longer_run() const { return !saved_.empty() && saved_.rbegin()->first >= run_.windows; }
  /// Empty if it is this run's.
  [[nodiscard]] std::string why_foreign(const std::string& identity, bool has_other_shape,
                                        std::string_view free_keys = "") const;
  /// Throws if it is damaged. If it is another run's, `foreign` says why.
  [[nodiscard]] std::vector<double> recall(const std::filesystem::path& path, std::string& foreign) const;
  /// Empty if it is this run's. Throws if it is damaged.
  [[nodiscard]] std::string why_foreign(std::size_t windows, ItemRange own) const;
  /// Collective. `inspect` throws if the file is damaged, or says why it is another run's, for which this throws.
  bool passes(const std::filesystem::path& path, const std::function<std::string()>& inspect, const Ranks& ranks);
  bool is_sound(std::size_t windows, const Ranks& ranks);

  std::filesystem::path folder_;
  RunIdentity identity_;
  const io::WindowHeader& run_;
  const std::vector<Tracer>& tracers_;
  std::optional<io::FolderLock> lock_;
  std::map<std::size_t, std::optional<bool>> saved_;  ///< after how many windows, and whether it is sound, if known
  std::vector<std::string> warnings_;
};

}  // namespace geokos::driver
