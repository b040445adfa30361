#pragma once
// In single precision, a step carries a well-mixed tracer as its departure from a constant background. Transport is
// linear, so only the rounding changes: it becomes a share of the departure, and no longer of the whole.

#include "cuts.hpp"
#include "geokos/transport/remainder.hpp"

namespace geokos::transport {

inline constexpr int background_samples = 15;

/// Copies a few cells of each tracer, from all over the globe. Those of other ranks give 0.
struct SampleBackground {
  Array3d<float> ratios, remainder;
  std::size_t all_cells, first_cell, cells;
  int levels;
  Table<double> samples;

  GEOKOS_INLINE void operator()(std::size_t n, std::size_t tracer) const {
    constexpr std::size_t count = background_samples;
    const std::size_t cell = (2 * (7 * n % count) + 1) * all_cells / (2 * count) - first_cell;
    const std::size_t level = (2 * n + 1) * levels / (2 * count);
    samples(n, tracer) = cell < cells ? *ratios.at(cell, level, tracer) + *remainder.at(cell, level, tracer) : 0;
  }
};

/// A tracer's background is the median of its samples, if most of those are near it, and otherwise 0.
struct ChooseBackground {
  static constexpr int samples = background_samples;
  Table<const double> sampled;
  const float* decay_rate;
  float seconds;
  float* background;

  [[nodiscard]] GEOKOS_INLINE float sample(int n, std::size_t tracer) const {
    return static_cast<float>(sampled(n, tracer));
  }

  GEOKOS_INLINE void operator()(std::size_t tracer, std::size_t /*row*/) const {
    float median = -HUGE_VALF;
    for (int n = 0; n < samples; ++n) {
      int below = 0;
      for (int other = 0; other < samples; ++other) below += sample(other, tracer) < sample(n, tracer) ? 1 : 0;
      if (2 * below < samples && sample(n, tracer) > median) median = sample(n, tracer);
    }
    int near = 0;
    for (int n = 0; n < samples; ++n) near += std::abs(sample(n, tracer) - median) < std::abs(median) / 4 ? 1 : 0;
    const bool stays = decay_rate == nullptr || std::abs(decay_rate[tracer] * seconds) < slow_decay;
    background[tracer] = 3 * near >= 2 * samples && stays ? median : 0;
  }
};

/// Takes the background from each ratio, or gives it back. Rows are the levels of all tracers.
struct ShiftByBackground {
  Array3d<float> ratios, remainder;
  int levels;
  const float* background;
  bool restores;

  GEOKOS_INLINE void operator()(std::size_t cell, std::size_t row) const {
    const int level = static_cast<int>(row) % levels, tracer = static_cast<int>(row) / levels;
    float& value = *ratios.at(static_cast<std::ptrdiff_t>(cell), level, tracer);
    float& rest = *remainder.at(static_cast<std::ptrdiff_t>(cell), level, tracer);
    const double added = restores ? background[tracer] : 0, taken = restores ? 0 : background[tracer];
    // The remainder stays in its cell. If the tracer has left, it must not decide the sign.
    const double whole = value + added, kept = std::abs(rest) > std::abs(whole) ? 0 : rest;
    const RoundedRatio rounded = RoundedRatio::of(whole + kept - taken);
    value = rounded.value;
    rest = rounded.remainder;
  }
};

/// Calls stages(backgrounds) while the state holds departures. Without a remainder, there are no backgrounds.
template <class Exec, class Real>
void as_departures(const Tasks<Exec>& tasks, const State<Exec, Real>& state, const Physics<Exec, Real>& physics,
                   double seconds, std::size_t all_cells, Cuts<Exec, Real>* cuts, Workspace<Exec>& workspace,
                   const auto& stages) {
  if (state.remainder.size() == 0) return stages(nullptr);
  if constexpr (std::is_same_v<Real, float>) {
    const std::size_t cells = state.remainder.extent(0), tracers = state.remainder.extent(2);
    const int levels = state.remainder.extent_int(1);
    const auto ratios = Array3d<float>::of(state.mixing_ratio), remainder = Array3d<float>::of(state.remainder);
    typename Workspace<Exec>::Frame frame(workspace);
    float* const background = frame.template take<float*>("the backgrounds", tracers).data();
    const std::size_t count = background_samples * tracers;
    const Table<double> samples{frame.template take<double*>("the backgrounds", count).data(), background_samples};
    tasks.each("geokos::transport::sample_background", background_samples, tracers,
               SampleBackground{ratios, remainder, all_cells, cuts ? cuts->cells.first : 0, cells, levels, samples});
    if (cuts != nullptr) {
      std::vector<double> values(count);
      enqueue_copy(tasks.exec(), values.data(), samples.data, count * sizeof(double));
      compat::fence(tasks.exec(), "geokos::transport::sample_background");
      cuts->add_up(values);
      enqueue_copy(tasks.exec(), samples.data, values.data(), count * sizeof(double));
      compat::fence(tasks.exec(), "geokos::transport::sample_background");
    }
    tasks.each("geokos::transport::choose_background", tracers, 1,
               ChooseBackground{samples, physics.decay_rate.data(), static_cast<float>(seconds), background});
    const auto shift = [&](bool restores) {
      tasks.each("geokos::transport::shift_by_background", cells, levels * tracers,
                 ShiftByBackground{ratios, remainder, levels, background, restores});
    };
    shift(false);
    stages(background);
    shift(true);
  }
}

}  // namespace geokos::transport
