#include "windows.hpp"

#include <algorithm>
#include <cmath>

namespace geokos::driver {
namespace {

/// Sections of other names are skipped, so that later versions may add some.
void check_sections(const io::WindowHeader& header) {
  globe_of(header).check();
  for (const FieldInfo& info : window_sections) {
    const io::WindowSection* found = header.find(info.name);
    const std::size_t rows = rows_of(info, header);
    if (found == nullptr && info.is_required()) fail("it has no section ", info.name);
    if (found != nullptr && (found->rows != rows || found->units != info.units))
      fail("its section ", info.name, " has ", found->rows, " rows, in '", found->units, "'; expected ", rows, ", in '",
           info.units, "'");
  }
}

void check_continuity(const io::WindowFile& earlier, const io::WindowFile& later) {
  const io::WindowHeader &a = earlier.header(), &b = later.header();
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) fail("it differs from ", earlier.origin(), " in ", what, "; expected files that were packed alike");
  };
  require(globe_of(a) == globe_of(b) && a.gravity == b.gravity,
          concat("its grid (", globe_of(b).name(), " against ", globe_of(a).name(), ")"));
  require(levels_of(a) == levels_of(b), "its levels");
  require(a.is_dry == b.is_dry, "whether its air is dry");
  require(a.calendar == b.calendar && a.duration == b.duration, "its calendar or the length of its windows");
  require(std::ranges::equal(a.sections, b.sections, {}, &io::WindowSection::name, &io::WindowSection::name),
          "its sections");
  if (std::abs(b.start - a.end()) > 0.5) {
    fail("it starts at ", io::format_time(b.start, b.calendar), "; expected ", io::format_time(a.end(), a.calendar),
         ", when ", earlier.origin(), " ends");
  }
  const io::Reals last = earlier.section(a.windows, "air_mass"), first = later.section(0, "air_mass");
  const double jump = largest_mismatch(first, last);
  if (!(jump <= (first.is_single || last.is_single ? 1e-6 : 1e-10)))
    fail("its first air mass is up to ", jump, " of itself off the last of ", earlier.origin(),
         "; pack it with pack.continues set to that file");
}

}  // namespace

double largest_mismatch(io::Reals a, io::Reals b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size; ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (!(difference <= largest * b[i])) largest = b[i] > 0 && std::isfinite(difference) ? difference / b[i] : HUGE_VAL;
  }
  return largest;
}

Windows::Windows(const FlowSettings& settings, const Config& config, const std::optional<Start>& start) {
  if (settings.case_kind) {
    const std::string name(transport::case_names.at(static_cast<std::size_t>(*settings.case_kind)));
    origin_ = concat("the built-in case '", name, "'");
    io::require_memory(static_cast<double>(settings.globe.cells()) * (300 + 64 * static_cast<double>(settings.levels)),
                       origin_);
    case_.emplace(*settings.case_kind, settings.globe, settings.levels, settings.tilt);
    header_ = window_header(settings.globe, case_->levels(), false);
    header_.case_name = name;
    header_.duration = settings.window.value_or(hour);
    header_.windows = settings.count_windows(config, header_.duration, 0);
    if (start) skip_to(*start, 1'000'000'000, config);
    if (!settings.length) header_.windows -= skipped_ % header_.windows;
    return;
  }
  if (settings.window)
    config.reject("transport.window_hours", "applies only to a built-in case and to 'geokos pack'; remove it");
  explain_bus_errors();
  std::ranges::for_each(settings.files, [&](const auto& path) { open(path); });
  origin_ = files_.size() == 1 ? files_[0].origin() : concat(files_.size(), " window files");
  header_ = files_[0].header();
  std::size_t available = 0;
  for (const io::WindowFile& file : files_) available += file.header().windows;
  if (start) skip_to(*start, available, config);
  available -= skipped_;
  header_.windows = settings.count_windows(config, header_.duration, available);
  if (header_.windows > available)
    config.reject("transport.days", concat("is ", *settings.length / day, "; expected at most the ",
                                           static_cast<double>(available) * header_.duration / day, " of ", origin_));
}

void Windows::skip_to(const Start& start, std::size_t available, const Config& config) {
  const double time = start.time(header_), windows = std::round((time - header_.start) / header_.duration);
  const auto start_of = [&](double window) { return header_.start + window * header_.duration; };
  if (!(windows >= 0 && windows < static_cast<double>(available) && std::abs(start_of(windows) - time) < 1e-3)) {
    const auto shown = [&](double seconds) { return io::format_time(seconds, header_.calendar); };
    config.reject(start.key, concat("is at ", shown(time), "; expected the start of a window of ", origin_, ", every ",
                                    header_.duration / hour, " h from ", shown(header_.start),
                                    case_ ? "" : " to " + shown(start_of(static_cast<double>(available - 1)))));
  }
  skipped_ = static_cast<std::size_t>(windows);
  header_.start = start_of(windows);
}

void Windows::open(const std::filesystem::path& path) {
  const io::WindowFile& file = files_.emplace_back(path);
  naming(file.origin(), [&] {
    check_sections(file.header());
    if (files_.size() > 1) check_continuity(files_[files_.size() - 2], file);
  });
  if (files_.size() == 1) return;
  files_[files_.size() - 2].release(files_[files_.size() - 2].header().windows);
  file.release(0);
}

std::pair<const io::WindowFile&, std::size_t> Windows::locate(std::size_t window) const {
  auto file = files_.begin();
  for (window += skipped_; window >= file->header().windows; ++file) window -= file->header().windows;
  return {*file, window};
}

std::string Windows::place_of(std::size_t window) const {
  return case_ ? concat(origin_, ", window ", skipped_ + window)
               : concat(locate(window).first.origin(), ", window ", locate(window).second);
}

std::vector<double> Windows::first_air_mass() const {
  return case_ ? case_->air_mass() : section(0, "air_mass").as_doubles();
}

void Windows::fetch(std::size_t window) {
  if (!case_) {
    locate(window).first.fetch(locate(window).second);
    return;
  }
  const double start = static_cast<double>(skipped_ + window) * header_.duration;
  case_->find_transfers(start, start + header_.duration, generated_.at(window % 2));
}

void Windows::release(std::size_t window) const {
  if (!case_) locate(window).first.release(locate(window).second);
}

io::Reals Windows::section(std::size_t window, std::string_view name) const {
  if (!case_) return locate(window).first.section(locate(window).second, name);
  const transport::Transfers& transfers = generated_.at(window % 2);
  if (!name.ends_with("_transfer")) return {};
  return io::Reals::of(name[0] == 'x' ? transfers.x : name[0] == 'y' ? transfers.y : transfers.z);
}

io::Reals Windows::air_mass_after(std::size_t window) const {
  return case_ ? io::Reals{} : locate(window).first.section(locate(window).second + 1, "air_mass");
}

}  // namespace geokos::driver
