#pragma once
// One run through the windows, of this rank's tracers.

#include <future>

#include "checkpoints.hpp"
#include "restart.hpp"

namespace geokos::driver {

/// The configuration, once the input has decided what it left open.
struct RunPlan {
  const TransportSettings& settings;
  Windows& windows;
  std::vector<Tracer>& tracers;
  TransportResults& results;
  bool diffuses;
  std::string convection;
  const Restart* restart;    ///< null for none
  Checkpoints* checkpoints;  ///< likewise
};

class TransportRun {
 public:
  TransportRun(const RunPlan& plan, const Execution& execution, const Ranks& ranks);

  /// Collective.
  Timings run(io::Sink* sink);
  /// Collective, once it has run. The first rank is to publish the file.
  std::unique_ptr<io::PendingFile> prepare_restart(const std::filesystem::path& path);
  /// How many windows a checkpoint spared it.
  [[nodiscard]] std::size_t resumed_after() const { return resumed_after_; }

 private:
  void start(io::Sink* sink);
  void set_first_state();
  void skip_saved_windows();
  void run_next_window();
  void find_drafts();
  [[nodiscard]] WindowInputs transfers_of(std::size_t window) const;
  [[nodiscard]] std::optional<WindowInputs> following_transfers() const;
  void load_window();
  void emit_aloft(double from, double to);
  void run_window();
  void check_air();
  void save_if_due();

  RunPlan plan_;
  const io::WindowHeader& header_;
  Execution execution_;
  const Ranks& ranks_;
  ItemRange own_;
  transport::Air columns_;
  std::unique_ptr<TransportState> state_;
  std::optional<transport::Drafts> drafts_;
  Budgets budgets_;
  Timings timings_;
  std::shared_future<void> next_;  ///< the fetch of the next window
  std::size_t resumed_after_ = 0, last_saved_ = 0;
  std::vector<double> air_, exchange_, emissions_;
};

}  // namespace geokos::driver
