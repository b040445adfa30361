#pragma once
// Holds a run's state on a back end. engine.cpp is the only part of the driver that includes Kokkos.

#include <functional>
#include <memory>
#include <optional>

#include "geokos/transport/drafts.hpp"
#include "geokos/transport/options.hpp"
#include "window_layout.hpp"

namespace geokos::driver {

/// Any but the transfers may be empty.
struct WindowInputs {
  io::Reals x_transfer, y_transfer, z_transfer, exchange{}, emissions{};
  const transport::Drafts* drafts = nullptr;
  std::size_t window = 0;
};

struct TransportStateSetup {
  Backend backend;
  transport::Options options;
  bool single_precision;
  const io::WindowHeader& run;
  std::vector<double> decay_rates;  ///< one for each tracer
  bool convects = false;
  bool keeps_remainder = false;  ///< see transport::State
};

class TransportState {
 public:
  virtual ~TransportState() = default;

  /// Arrays are (level, cell).
  virtual void set_air(std::span<const double> mass) = 0;
  virtual void set_tracer(std::size_t tracer, std::span<const double> ratios) = 0;
  virtual void get_air(std::vector<double>& mass) = 0;
  virtual void get_tracer(std::size_t tracer, std::vector<double>& ratios) = 0;
  /// Of each tracer; 0 for a scheme without them.
  [[nodiscard]] virtual std::size_t moments() const = 0;
  /// They start as zeros.
  virtual void set_moment(std::size_t tracer, std::size_t moment, std::span<const double> values) = 0;
  virtual void get_moment(std::size_t tracer, std::size_t moment, std::vector<double>& values) = 0;

  /// Takes the next window's arrays: in place on the host, if their precision is the run's.
  virtual void load(const WindowInputs& inputs) = 0;
  /// Runs that window, calling `checkpoint` before each step, and waits. Returns the number of steps. While a GPU
  /// works, it uploads the transfers of the `following` window, if that gives any.
  virtual int advance(const std::function<void()>& checkpoint,
                      const std::function<std::optional<WindowInputs>()>& following) = 0;
  /// [kg] Of each tracer, in that window.
  virtual std::vector<double> decayed() = 0;
};

std::unique_ptr<TransportState> make_state(const TransportStateSetup& setup);

void find_fluxes_by_zm(Backend backend, const Launch& launch, std::string_view preset, const transport::Air& air,
                       const transport::WindowWeather& weather, transport::Drafts& drafts);

}  // namespace geokos::driver
