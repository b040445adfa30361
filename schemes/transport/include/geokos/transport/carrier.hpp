// Carries tracers through a run's windows with their physics, forward or back. The target is geokos::transport_runs.
#pragma once

#include <future>
#include <optional>

#include "geokos/transport/held_state.hpp"
#include "geokos/transport/windows.hpp"

namespace geokos::transport {

/// Where the plumes' mass fluxes come from.
enum class Convection : std::uint8_t { none, file, zm };
inline constexpr std::array<std::string_view, 3> convection_names{"none", "file", "zm"};

/// The first section that this convection needs and the windows lack; empty if there is none.
std::string_view missing_section(Convection convection, const io::WindowHeader& run);
/// The file's, if it has the mass fluxes, and otherwise none.
Convection default_convection(const io::WindowHeader& run);
/// Whether the caller or the file gives a diffusivity. Tracers then diffuse by default.
bool can_diffuse(std::optional<double> diffusivity, const io::WindowHeader& run);

/// How tracers are carried.
struct Carriage {
  Backend backend = Backend::serial;
  Options options{};
  bool single_precision = false;
  bool diffuses = false;
  std::optional<double> diffusivity{};  ///< [m2 s-1] in place of the windows' exchange
  Convection convection = Convection::none;
  std::string zm_preset = "cam6";
  int ranks_on_node = 1;                     ///< they share its memory
  std::function<void()> checkpoint = [] {};  ///< called before each step; may throw
};

/// The tracers of a Carrier.
struct Cargo {
  std::vector<Sinks> tracers;
  bool keeps_remainder = false;
  /// [s-1] (field, level, cell) for a window, from its stored air and its temperature, which may be empty.
  std::function<std::vector<double>(std::size_t window, Values air, Values temperature)> loss_rates{};
};

/// [s] Where a Carrier's time went.
struct CarrierTimes {
  double compute = 0, read = 0, transfer = 0;
};

/// All calls are collective over the ranks of the windows' share.
class Carrier {
 public:
  /// It is called at a window's start and after each of its steps, with how many are done. It may not throw.
  using Visit = std::function<void(int done, int steps)>;

  /// Throws, with the size, unless the memory suffices for the run and for `more_bytes` on the host.
  Carrier(Windows& windows, Carriage carriage, Cargo cargo, double more_bytes = 0);
  /// How many tracers fit the memory, with this many more bytes on the host for each.
  static std::size_t most_tracers(const Windows& windows, const Carriage& carriage, double bytes_for_each);

  [[nodiscard]] HeldState& state() const { return *state_; }
  [[nodiscard]] const CarrierTimes& times() const { return times_; }

  /// Gets a window ready for `advance`. The emissions [kg s-1] are (tracer, cell), or empty, and must last until then.
  void load(std::size_t window, Values emissions);
  /// Returns the number of steps.
  int advance(const Visit& visit);
  /// The adjoint of both. The visits come in the opposite order. Without any, only the air goes back.
  void go_back(std::size_t window, int steps, const Visit& visit);

 private:
  void fetch(std::size_t window, std::size_t following);
  [[nodiscard]] WindowFlow flow_of(std::size_t window) const;
  void find_drafts();
  void load_physics(WindowPhysics physics, Values first_air);
  void upload_following();
  void in_window(const std::function<void()>& work) const;

  Windows& windows_;
  const Ranks& ranks_;
  Carriage carriage_;
  Cargo cargo_;
  Air columns_;
  std::unique_ptr<HeldState> state_;
  std::optional<Drafts> drafts_;
  std::size_t window_ = 0, following_ = 0;
  std::shared_future<void> next_;  ///< the fetch of the following window
  std::vector<double> air_, exchange_, loss_rates_;
  CarrierTimes times_;
};

}  // namespace geokos::transport
