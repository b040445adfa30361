#include "restart.hpp"

namespace geokos::driver {

Restart::Restart(const std::filesystem::path& path) : file_(path) {
  if (file_.version() != StateFile::newest_version)
    fail(file_.origin(), ": its format is of version ", file_.version(), "; expected ", StateFile::newest_version,
         ", from output.restart");
  std::ignore = file_.air();  // its checksum covers the time
}

double Restart::time_in(const io::WindowHeader& windows) const {
  if (file_.text("grid") != grid_text(windows) || !file_.has_shape_of(windows))
    fail(file_.origin(), ": it is on ", file_.text("grid"), "; expected the run's ", grid_text(windows));
  return file_.time();
}

std::vector<std::string> Restart::match(const std::vector<Tracer>& tracers) {
  const std::string listed = file_.text("tracer_names");
  const std::vector<std::string_view> names = io::split(listed, ",");
  std::vector<std::string> warnings;
  for (const Tracer& tracer : tracers) {
    const std::string& name = tracer.settings.name;
    const std::size_t place = std::ranges::find(names, name) - names.begin();
    places_.push_back(place < names.size() ? std::optional(place) : std::nullopt);
    if (place < names.size()) continue;
    if (!tracer.settings.has_initial)
      fail(file_.origin(), ": its tracers are ", listed, "; expected ", name, " among them, or tracers.", name,
           ".initial for a new one");
    warnings.push_back(concat(file_.origin(), " has no ", name, ", which starts from its initial"));
  }
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (std::ranges::count(places_, std::optional(place)) == 0)
      warnings.push_back(concat(file_.origin(), " has ", names[place], ", which this run does not carry on"));
  }
  return warnings;
}

StateFile::StoredAir Restart::air(const Windows& windows) const {
  StateFile::StoredAir air = file_.air();
  const io::Reals expected = windows.section(0, "air_mass");
  const double mismatch = windows.is_case() ? 0 : largest_mismatch(io::Reals::of(air.mass), expected);
  if (!(mismatch <= air.drift + 2e-6))  // the files of two pieces may differ by a rounding to single precision
    fail(file_.origin(), ": its air is up to ", mismatch, " of itself off that of ", windows.place_of(0),
         "; expected the earlier run's window files, or those packed with pack.continues");
  return air;
}

std::optional<StateFile::StoredTracer> Restart::tracer(std::size_t index) const {
  const std::optional<std::size_t> place = places_.at(index);
  return place ? std::optional(file_.tracer(*place)) : std::nullopt;
}

}  // namespace geokos::driver
