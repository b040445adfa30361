#pragma once
// What a Plan runs: the kernels for RTTOV's kind of coefficients, or those for CRTM's.

#include <memory>

#include "arrays.hpp"

namespace geokos::rtm {

template <class Exec>
class Engine {
 public:
  virtual ~Engine() = default;

  /// The sea's table must have this many channels.
  [[nodiscard]] virtual std::size_t padded_channels() const = 0;
  [[nodiscard]] virtual std::size_t predictor_count() const = 0;
  /// The scratch for up to this many profiles.
  [[nodiscard]] virtual std::size_t bytes(const Exec& exec, std::size_t profiles, std::size_t levels,
                                          Product product) const = 0;
  virtual void enqueue(const Exec& exec, const Arrays& arrays, std::byte* scratch) const = 0;
};

/// `options.channels` must be chosen.
template <class Exec>
std::unique_ptr<Engine<Exec>> make_rttov_engine(const Exec& exec, const Coefficients& coefficients,
                                                const Options& options);
template <class Exec>
std::unique_ptr<Engine<Exec>> make_crtm_engine(const Exec& exec, const Coefficients& coefficients,
                                               const Options& options);

}  // namespace geokos::rtm
