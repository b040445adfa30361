#include "geokos/transport/windows.hpp"

#include <algorithm>
#include <cmath>

#include "geokos/core/constants.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/memory.hpp"

namespace geokos::transport {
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

/// Areas, coordinates and their bounds are made for the whole globe, before a run knows its own size.
void require_room_for_grid(const io::WindowHeader& header) {
  constexpr double bytes_of_a_cell = 16 * sizeof(double);
  io::require_memory(bytes_of_a_cell * static_cast<double>(header.cells()), "the grid " + globe_of(header).name());
}

}  // namespace

std::size_t whole_windows(double seconds, double duration) {
  const double windows = seconds / duration;
  if (!(std::abs(windows - std::round(windows)) <= 1e-6 && windows >= 0.5 && windows <= 1e9))
    fail("is ", windows, " windows of ", duration / units::hour, " h; expected a whole number of them, up to 1e9");
  return static_cast<std::size_t>(std::round(windows));
}

double largest_mismatch(io::Reals a, io::Reals b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size; ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (!(difference <= largest * b[i])) largest = b[i] > 0 && std::isfinite(difference) ? difference / b[i] : HUGE_VAL;
  }
  return largest;
}

Windows::Windows(const std::vector<std::filesystem::path>& files) {
  if (files.empty()) fail("there is no window file; expected one or more");
  std::ranges::for_each(files, [&](const auto& path) { open(path); });
  origin_ = files_.size() == 1 ? files_[0].origin() : concat(files_.size(), " window files");
  header_ = files_[0].header();
  header_.windows = 0;
  for (const io::WindowFile& file : files_) header_.windows += file.header().windows;
  require_room_for_grid(header_);
  share_.emplace(globe_of(header_));
}

Windows::Windows(const CaseSetup& setup)
    : header_(window_header(setup.globe, case_levels(setup.kind, setup.levels), false)),
      share_(std::in_place, setup.globe),
      setup_(setup) {
  require_room_for_grid(header_);
  header_.case_name = case_names.at(static_cast<std::size_t>(setup.kind));
  header_.duration = setup.duration;
  header_.windows = 2'000'000'000;
  origin_ = concat("the built-in case '", header_.case_name, "'");
}

std::size_t Windows::starting_at(double time) const {
  const double window = std::round((time - header_.start) / header_.duration);
  const auto last = static_cast<double>(header_.windows - 1);
  if (window >= 0 && window <= last && std::abs(start_of(window) - time) < 1e-3)
    return static_cast<std::size_t>(window);
  const auto shown = [&](double seconds) { return io::format_time(seconds, header_.calendar); };
  fail("is at ", shown(time), "; expected the start of a window of ", origin_, ", every ",
       header_.duration / units::hour, " h from ", shown(header_.start),
       is_case() ? "" : " to " + shown(start_of(last)));
}

void Windows::select(ItemRange windows) {
  if (windows.count == 0 || windows.end() > header_.windows)
    fail(windows.count, " windows are wanted from number ", windows.first, " on; expected 1 or more of the ",
         header_.windows, " of ", origin_);
  skipped_ += windows.first;
  header_.start = start_of(static_cast<double>(windows.first));
  header_.windows = windows.count;
}

void Windows::take_share(const Share& share) {
  if (share.cells.count != share_->cells.count) case_.reset();
  share_ = share;
}

const Case& Windows::flow() {
  if (case_) return *case_;
  io::require_memory(static_cast<double>(share_->cells.count) * (300 + 64 * static_cast<double>(setup_->levels)),
                     origin_);
  return case_.emplace(setup_->kind, setup_->globe, setup_->levels, setup_->tilt, share_->cells);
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
  return is_case() ? concat(origin_, ", window ", skipped_ + window)
                   : concat(locate(window).first.origin(), ", window ", locate(window).second);
}

/// A checksum covers all cells, so the ranks take the windows in turns.
void Windows::verify_in_turn(std::size_t window) {
  const std::size_t ranks = share_->ranks.size(), own = window / ranks * ranks + share_->ranks.rank();
  verified_.resize(header_.windows / ranks + 1);
  if (own >= header_.windows || verified_[window / ranks]) return;
  const auto [file, number] = locate(own);
  file.verify_in_pieces(number);
  if (number + 1 == file.header().windows) file.verify_in_pieces(number + 1);
  verified_[window / ranks] = true;
}

void Windows::fetch(std::size_t window) {
  if (is_case()) {
    const double start = static_cast<double>(skipped_ + window) * header_.duration;
    flow().find_transfers(start, start + header_.duration, generated_.at(window % 2));
    return;
  }
  const auto [file, number] = locate(window);
  if (share_->is_whole()) {
    file.fetch(number);
    return;
  }
  verify_in_turn(window);
  for (const FieldInfo& row : std::span(window_sections).subspan(1)) file.read_ahead(number, row.name, share_->cells);
  file.read_ahead(number + 1, "air_mass", share_->cells);
}

void Windows::release(std::size_t window) const {
  if (!is_case()) locate(window).first.release(locate(window).second);
}

CellRows Windows::section(std::size_t window, std::string_view name) const {
  if (!is_case()) return {locate(window).first.section(locate(window).second, name), header_.cells(), share_->cells};
  const Transfers& transfers = generated_.at(window % 2);
  if (!name.ends_with("_transfer")) return {};
  return CellRows::of(name[0] == 'x' ? transfers.x : name[0] == 'y' ? transfers.y : transfers.z, share_->cells.count);
}

CellRows Windows::stored_air(std::size_t window) const {
  const std::size_t beyond = window > 0 ? 1 : 0;
  const auto [file, number] = locate(window - beyond);
  return {file.section(number + beyond, "air_mass"), header_.cells(), share_->cells};
}

std::vector<double> Windows::air_mass(std::size_t window) {
  return is_case() ? flow().air_mass() : section(window, "air_mass").as_doubles();
}

double Windows::mismatch_at(std::size_t window, Values mass) const {
  if (is_case()) return 0;
  const CellRows stored = stored_air(window);
  const std::size_t cells = stored.cells.count, size = stored.whole.is_single ? sizeof(float) : sizeof(double);
  double largest = 0;
  for (std::size_t k = 0; k < header_.levels(); ++k) {
    const io::Reals row{
        static_cast<const std::byte*>(stored.whole.data) + (k * stored.row_length + stored.cells.first) * size, cells,
        stored.whole.is_single};
    largest = std::max(largest, largest_mismatch(io::Reals::of(mass.subspan(k * cells, cells)), row));
  }
  return largest;
}

}  // namespace geokos::transport
