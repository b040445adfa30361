#include "restart.hpp"

namespace geokos::driver {

Restart::Restart(const std::filesystem::path& path) : file_(path) {
  if (file_.version() != StateFile::newest_version)
    fail(file_.origin(), ": its format is of version ", file_.version(), "; expected ", StateFile::newest_version,
         ", from output.restart");
  file_.verify_air();  // its checksum covers the time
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

StateFile::StoredAir Restart::air(Windows& windows) const {
  StateFile::StoredAir air = file_.air(windows.share());
  const double mismatch = windows.mismatch_at(0, air.mass);
  if (!(mismatch <= air.drift + 2e-6))  // the files of two pieces may differ by a rounding to single precision
    fail(file_.origin(), ": its air is up to ", mismatch, " of itself off that of ", windows.place_of(0),
         "; expected the earlier run's window files, or those packed with pack.continues");
  return air;
}

bool Restart::give_tracer(std::size_t index, const Share& share, transport::HeldState& state, std::size_t n,
                          Budgets& budgets) const {
  const std::optional<std::size_t> place = places_.at(index);
  if (!place) return false;
  if (std::cmp_equal(index % share.ranks.size(), share.ranks.rank())) file_.verify_tracer(*place);
  file_.give_tracer(*place, share, state, n, budgets);
  return true;
}

}  // namespace geokos::driver
