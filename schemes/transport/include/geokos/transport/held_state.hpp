// A run's air and tracers on a back end, for code that includes none of Kokkos. The target is geokos::transport_runs.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "geokos/transport/drafts.hpp"
#include "geokos/transport/options.hpp"
#include "geokos/transport/windows.hpp"

namespace geokos::transport {

/// A window's physics. Any of it may be empty.
struct WindowPhysics {
  CellRows exchange{}, emissions{};
  CellRows loss_rates{};  ///< [s-1] (field, level, cell)
  const Drafts* drafts = nullptr;
  bool is_adjoint = false;
};

/// What takes one tracer out of the air.
struct Sinks {
  double decay_rate = 0;                    ///< [s-1]
  std::optional<std::size_t> loss_field{};  ///< its place among a window's loss_rates
  std::optional<std::size_t> daughter{};    ///< the tracer that the decay feeds
  double yield = 1;                         ///< [kg kg-1] of the daughter
};

/// What a HeldState is made for.
struct HeldStateSetup {
  Backend backend;
  Options options;
  bool single_precision;
  const io::WindowHeader& run;
  const Share& share;
  std::vector<Sinks> tracers;
  bool convects = false;
  bool keeps_remainder = false;  ///< see State
};

/// One cell of one tracer.
struct Spot {
  std::size_t index;  ///< in an array of (level, cell)
  std::size_t tracer;

  auto operator<=>(const Spot&) const = default;
};

/// Arrays are (level, cell), on the cells of the share. Making it, and its steps, are collective.
class HeldState {
 public:
  virtual ~HeldState() = default;

  virtual void set_air(Values mass) = 0;
  virtual void set_tracer(std::size_t tracer, Values ratios) = 0;
  virtual void get_air(std::vector<double>& mass) = 0;
  virtual void get_tracer(std::size_t tracer, std::vector<double>& ratios) = 0;
  /// Of each tracer; 0 for a scheme without them.
  [[nodiscard]] virtual std::size_t moments() const = 0;
  /// They start as zeros.
  virtual void set_moment(std::size_t tracer, std::size_t moment, Values values) = 0;
  virtual void get_moment(std::size_t tracer, std::size_t moment, std::vector<double>& values) = 0;

  virtual std::vector<double> air_at(std::span<const std::size_t> indices) = 0;
  virtual std::vector<double> ratios_at(std::span<const Spot> spots) = 0;
  /// The spots must differ.
  virtual void add_at(std::span<const Spot> spots, Values values) = 0;

  /// These take a window's arrays: in place on the host, if their precision is the run's.
  virtual void load(const WindowFlow& flow) = 0;
  virtual void load(const WindowPhysics& physics) = 0;
  /// A GPU can take the transfers of the window that follows while it works.
  virtual void start_upload(const WindowFlow& flow) = 0;

  virtual int count_steps() = 0;
  /// These enqueue one of a window's `steps`.
  virtual void step(int steps) = 0;
  virtual void step_back(int steps) = 0;
  virtual void step_air_back(int steps) = 0;
  virtual void wait() = 0;

  /// [kg] (cell): what a tracer has lost since the physics was loaded, by decay or by its field of losses.
  /// Empty if it has no such sink.
  virtual std::vector<double> decayed(std::size_t tracer) = 0;
  virtual std::vector<double> lost(std::size_t tracer) = 0;
  /// (tracer, cell) per kg s-1, of the steps back since then.
  virtual std::vector<double> emission_sensitivity() = 0;
  [[nodiscard]] virtual Traffic traffic() const = 0;
};

std::unique_ptr<HeldState> make_state(const HeldStateSetup& setup);

void find_fluxes_by_zm(Backend backend, const Launch& launch, std::string_view preset, const Air& air,
                       const WindowWeather& weather, Drafts& drafts);

}  // namespace geokos::transport
