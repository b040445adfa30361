#include "open_windows.hpp"

#include <cmath>

namespace geokos::driver {
namespace {

std::size_t windows_before(const RunStart& start, const Windows& windows, const Config& config) {
  const double time = start.time(windows.header());
  return config.blame(start.key, [&] { return windows.starting_at(time); });
}

}  // namespace

Windows open_windows(const FlowSettings& settings, const Config& config, const std::optional<RunStart>& start) {
  if (!settings.case_kind && settings.window)
    config.reject("transport.window_hours", "applies only to a built-in case and to 'geokos pack'; remove it");
  if (!settings.case_kind) explain_bus_errors();
  Windows windows = settings.case_kind ? Windows({*settings.case_kind, settings.globe, settings.levels, settings.tilt,
                                                  settings.window.value_or(hour)})
                                       : Windows(settings.files);
  const double duration = windows.header().duration;
  const std::size_t skipped = start ? windows_before(*start, windows, config) : 0,
                    available = windows.header().windows - skipped;
  std::size_t count = settings.count_windows(config, duration, available);
  if (settings.case_kind && !settings.length) count -= skipped % count;
  if (count > available)
    config.reject("transport.days", concat("is ", settings.length.value_or(0) / day, "; expected at most the ",
                                           static_cast<double>(available) * duration / day, " of ", windows.origin()));
  windows.select({skipped, count});
  return windows;
}

}  // namespace geokos::driver
