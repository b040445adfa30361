#pragma once
// Snapshots of a run, each tracer's budget, and the summary.

#include "rank_part.hpp"
#include "result_layout.hpp"

namespace geokos::driver {

class TransportResults {
 public:
  TransportResults(const io::WindowHeader& run, const std::vector<Tracer>& tracers,
                   const ResultLayout::Contents& contents);

  [[nodiscard]] const ResultLayout& layout() const { return layout_; }
  [[nodiscard]] bool is_due(std::size_t windows) const { return windows % period_ == 0 || windows == run_.windows; }
  /// The first snapshot after this many windows.
  [[nodiscard]] std::size_t next_due(std::size_t windows) const {
    return std::min((windows / period_ + 1) * period_, run_.windows);
  }

  // The rest are collective over the ranks that split the cells.
  /// The first rank writes what all share.
  void start(const RankPart& part, io::Sink* sink);
  void record(transport::HeldState& state, const Budgets& budgets);
  /// As ResultLayout::write does, in units of `unit`. Each number is written by one rank.
  void write(const std::string& field, const io::Shape& index, std::optional<std::size_t> tracer,
             transport::Values values, double unit = 1) const;
  /// Collective over all ranks.
  [[nodiscard]] Report report(const std::string& title) const;

 private:
  /// The errors are against the initial field; the others are the worst over the snapshots.
  struct Figures {
    double first_mass = 0, lowest = 0, highest = 0, mass = 0;
    double mass_error = 0, overshoot = 0, l1 = 0, l2 = 0, linf = 0;
  };

  [[nodiscard]] const RankPart& part() const { return part_.value(); }
  void record_tracer(std::size_t n, std::size_t snapshot, const Budgets& budgets);
  void write_fields(std::size_t n, std::size_t snapshot, const Budgets& budgets, std::vector<double> column_means);
  void record_errors(std::size_t tracer, std::size_t windows);
  [[nodiscard]] bool has_exact_answer() const;
  [[nodiscard]] bool is_most_deformed(std::size_t windows) const;
  void add_mixing(Report& report) const;

  const io::WindowHeader& run_;
  const std::vector<Tracer>& tracers_;
  std::size_t period_;
  ResultLayout layout_;

  std::optional<RankPart> part_;
  io::Sink* sink_ = nullptr;
  std::vector<Figures> figures_;
  Budgets last_;
  double earlier_steps_ = 0;  ///< of the runs that this one goes on from
  std::vector<double> air_, mean_air_, ratios_;
  /// By shape, the top level of all cells where the deformation is greatest; zeros on the ranks of other tracers.
  std::map<std::string, std::vector<double>> deformed_;
};

}  // namespace geokos::driver
