#pragma once
// The 1D-Var of a batch of profiles. docs/science/rtm-retrieval.md has the equations.

#include "engine.hpp"

namespace geokos::rtm {

struct Retrieval {
  Arrays background;
  const BackgroundErrors& errors;
  std::array<Strided<double>, analysis_count> analysis{};

  /// Throws unless there are observations, and the errors suit the levels.
  void check() const;
};

template <class Exec>
std::size_t retrieval_bytes(const Tasks<Exec>& tasks, const Engine<Exec>& engine, std::size_t profiles,
                            std::size_t levels, std::size_t channels);

/// A profile whose background fails gets NaN.
template <class Exec>
void run_retrieval(const Tasks<Exec>& tasks, const Engine<Exec>& engine, const Retrieval& retrieval,
                   Workspace<Exec>& workspace);

}  // namespace geokos::rtm
