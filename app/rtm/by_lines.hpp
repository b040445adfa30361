#pragma once

#include "engine.hpp"
#include "instrument.hpp"

namespace geokos::app {

/// The results that the line-by-line model has.
bool is_line_by_line_output(std::size_t output);

/// Replaces the fast model's results for a batch, and keeps its verdicts on the profiles. Both buffers are on the host.
void recompute_line_by_line(Backend backend, const Instrument& instrument, const ProfilesLayout& layout,
                            std::size_t profiles, const std::byte* input, std::byte* output);

}  // namespace geokos::app
