#pragma once
// What a run's result file holds.

#include "engine.hpp"
#include "instrument.hpp"
#include "profiles.hpp"

namespace geokos::driver {

class RtmResults {
 public:
  /// `wanted` has a flag for each output.
  RtmResults(const ProfileInput& input, const Instrument& instrument, const std::array<bool, output_count>& wanted,
             bool retrieves);

  [[nodiscard]] const io::Header& header() const { return header_; }
  /// Without its offsets. It always has what the summary needs.
  [[nodiscard]] const ProfilesLayout& layout() const { return layout_; }

  void write_coordinates(io::Sink& sink) const { coordinates_.write(sink); }
  void write(io::Sink& sink, const ProfilesLayout& placed, ItemRange profiles, const std::byte* output) const;

 private:
  void add_channels(const Instrument& instrument);

  const ProfileInput* input_;
  std::set<rtm::Input> repeated_;  ///< inputs that go into the results
  io::Header header_;
  ProfilesLayout layout_;
  io::Coordinates coordinates_;
};

/// Adds to each Jacobian in a batch's output those of the inputs that are derived from its variable.
void apply_chain_rule(const io::Atmosphere& air, const ProfilesLayout& layout, ItemRange profiles, std::byte* output);

/// Replaces the fast model's results for a batch, and keeps its verdicts on the profiles. Both buffers are on the host.
void recompute_line_by_line(Backend backend, const Instrument& instrument, const ProfilesLayout& layout,
                            std::size_t profiles, const std::byte* input, std::byte* output);

}  // namespace geokos::driver
