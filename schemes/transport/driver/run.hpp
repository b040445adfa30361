#pragma once
// One run through the windows, of this rank's part.

#include "checkpoints.hpp"
#include "restart.hpp"

namespace geokos::driver {

/// What an inversion adds to one tracer.
struct FluxCorrection {
  std::size_t tracer;
  std::size_t period;          ///< in windows
  std::vector<double> fluxes;  ///< [kg m-2 s-1] (period, cell)
  double offset;               ///< [kg kg-1] of the initial field
};

/// The configuration, once the input has decided what it left open. Any pointer may be null.
struct RunPlan {
  const TransportSettings& settings;
  Windows& windows;
  std::vector<Tracer>& tracers;
  RankPart part;
  transport::Carriage carriage;
  const Restart* restart;
  transport::Sampler* sampler;
  TransportResults* results = nullptr;
  Checkpoints* checkpoints = nullptr;  ///< they need the results
  const FluxCorrection* correction = nullptr;

  /// Collective over the ranks that split the cells.
  [[nodiscard]] StateFile::StoredAir first_air() const;
};

/// All calls are collective.
class TransportRun {
 public:
  explicit TransportRun(const RunPlan& plan);

  Timings run(io::Sink* sink);
  /// Once it has run: (tracer, observation), of this rank's tracers.
  [[nodiscard]] std::vector<double> samples() const;
  /// Once it has run. The first rank is to publish the file.
  std::unique_ptr<io::PendingFile> prepare_restart(const std::filesystem::path& path);
  /// How many windows a checkpoint spared it.
  [[nodiscard]] std::size_t resumed_after() const { return resumed_after_; }
  [[nodiscard]] transport::Traffic traffic() const { return state().traffic(); }

 private:
  [[nodiscard]] transport::HeldState& state() const { return carrier_->state(); }
  [[nodiscard]] Tracer& tracer(std::size_t n) const { return plan_.tracers[own_.first + n]; }
  [[nodiscard]] const FluxCorrection* correction_of(std::size_t n) const;
  void start(io::Sink* sink);
  void set_first_state();
  void skip_saved_windows();
  void record_if_due();
  void find_emissions();
  void emit_aloft(double from, double to);
  void count_losses();
  void add_half_to_sums();
  void run_window();
  void check_air();
  void save_if_due();

  RunPlan plan_;
  const io::WindowHeader& header_;
  const Ranks& ranks_;
  const Share& share_;
  ItemRange own_;
  std::vector<double> areas_;
  std::unique_ptr<transport::Carrier> carrier_;
  Budgets budgets_;
  Timings timings_;
  std::size_t resumed_after_ = 0, last_saved_ = 0;
  std::vector<double> air_, emissions_;
};

/// With a Carrier's.
Timings operator+(Timings timings, const transport::CarrierTimes& more);

}  // namespace geokos::driver
