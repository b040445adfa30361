#pragma once
// A tracer in the results of an earlier run, as the start of another.

#include "tracer_files.hpp"

namespace geokos::driver {

class EarlierResult {
 public:
  /// Nothing if the tracer's `initial` is another kind of file or variable. Throws unless the result has the tracer, on
  /// the run's grid.
  static std::optional<EarlierResult> open(const TracerSettings& tracer, const io::WindowHeader& run);

  /// (level, cell): at the run's start if that is a later snapshot of the earlier run, and otherwise the last.
  [[nodiscard]] std::vector<double> ratios(const Share& share) const;

 private:
  std::shared_ptr<const io::Source> source_;
  const io::Variable* variable_ = nullptr;
  io::Box box_;
  std::size_t level_axis_ = 0;
  io::Conversion to_ratio_;
};

}  // namespace geokos::driver
