#pragma once
// Snapshots of a run, each tracer's budget, and the summary.

#include "engine.hpp"
#include "result_layout.hpp"

namespace geokos::driver {

/// All that a run has to remember, besides its air and tracers.
struct Budgets {
  std::size_t windows = 0;  ///< that are done
  double steps = 0;
  double drift = 0;                      ///< the most that the carried air has been off the file's, relative to that
  std::vector<double> emitted, decayed;  ///< [kg] so far, of each of this rank's tracers
};

class TransportResults {
 public:
  /// A snapshot is taken every `period` windows, and at both ends.
  TransportResults(const io::WindowHeader& run, const std::vector<Tracer>& tracers, std::size_t period,
                   const std::set<std::string>& fields, ResultLayout::Kind kind);

  [[nodiscard]] const ResultLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_due(std::size_t windows) const { return windows % period_ == 0 || windows == run_.windows; }
  /// The first snapshot after this many windows.
  [[nodiscard]] std::size_t next_due(std::size_t windows) const {
    return std::min((windows / period_ + 1) * period_, run_.windows);
  }

  /// Starts a run of these tracers. The first rank writes what all share.
  void start(ItemRange tracers, bool is_first, io::Sink* sink);
  void record(TransportState& state, const Budgets& budgets);
  /// Collective.
  [[nodiscard]] Report report(const Ranks& ranks, const std::string& title) const;

 private:
  /// The errors are against the initial field; the others are the worst over the snapshots.
  struct Figures {
    double first_mass = 0, lowest = 0, highest = 0, mass = 0;
    double mass_error = 0, overshoot = 0, l1 = 0, l2 = 0, linf = 0;
  };

  void record_tracer(std::size_t n, std::size_t snapshot, const Budgets& budgets);
  [[nodiscard]] bool has_exact_answer() const;

  const io::WindowHeader& run_;
  const std::vector<Tracer>& tracers_;
  std::size_t period_;
  ResultLayout layout_;

  ItemRange own_;
  bool is_first_ = true;
  io::Sink* sink_ = nullptr;
  std::vector<Figures> figures_;
  Budgets last_;
  double earlier_steps_ = 0;  ///< of the runs that this one goes on from
  std::vector<double> air_, ratios_;
};

}  // namespace geokos::driver
