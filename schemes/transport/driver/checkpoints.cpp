#include "checkpoints.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>

namespace geokos::driver {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view prefix = "after_window_";
constexpr const char* way_out = "empty the folder to start again";

}  // namespace

Checkpoints::Checkpoints(fs::path folder, RunIdentity identity, const io::WindowHeader& run,
                         const std::vector<Tracer>& tracers)
    : folder_(std::move(folder)), identity_(std::move(identity)), run_(run), tracers_(tracers) {}

fs::path Checkpoints::path_of(std::size_t windows) const { return folder_ / concat(prefix, windows, ".nc"); }

std::string Checkpoints::list_folder() const {
  std::string numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string stem = entry.path().stem().string();
    const auto number = stem.starts_with(prefix) ? io::parse_number(stem.substr(prefix.size())) : std::nullopt;
    if (number >= 1 && number <= 1e9 && entry.path() == path_of(static_cast<std::size_t>(*number)))
      numbers += concat(static_cast<std::size_t>(*number), ' ');
  }
  return numbers;
}

void Checkpoints::open(const Ranks& ranks) {
  std::string numbers;
  ranks.together([&] {
    if (!ranks.is_first()) return;
    std::error_code error;
    fs::create_directory(folder_, error);
    if (!fs::is_directory(folder_))
      fail("output.checkpoint: the folder ", folder_.string(), " cannot be made: ", error.message());
    naming("output.checkpoint", [&] { lock_.emplace(folder_); });
    std::ignore = io::PendingFile(path_of(0), 0);  // which removes what killed runs have left
    numbers = list_folder();
  });
  std::istringstream listed(ranks.broadcast(numbers, 0));
  for (std::size_t windows = 0; listed >> windows;) saved_[windows] = std::nullopt;
  const auto is_usable = [&](const auto& entry) { return is_sound(entry.first, ranks); };
  if (!saved_.empty() && std::ranges::none_of(std::views::reverse(saved_), is_usable))
    fail(warnings_.front().substr(0, warnings_.front().rfind(';')), ". No other checkpoint is sound; ", way_out);
}

std::string Checkpoints::why_foreign(std::size_t windows, ItemRange own) const {
  constexpr std::size_t most_named = 10;
  const StateFile file(path_of(windows));
  if (file.version() > StateFile::newest_version)
    return concat("its format is of version ", file.version(), "; expected at most ", StateFile::newest_version,
                  ". Use a newer geokos");
  if (file.text("identity").empty()) fail(file.origin(), ": it has no identity, so the file is damaged");
  std::vector<std::string> differences =
      naming(file.origin(), [&] { return identity_.differences_from(file.text("identity")); });
  if (differences.empty() && (!file.has_shape_of(run_) || file.tracers() != tracers_.size()))
    differences.emplace_back("it has another grid or number of tracers");
  differences.resize(std::min(differences.size(), most_named));
  if (!differences.empty())
    return concat("it is the checkpoint of another configuration: ", io::join(differences, "; "),
                  ". Restore that configuration");
  std::ignore = file.air();
  for (std::size_t n = 0; n < own.count; ++n) std::ignore = file.tracer(own.first + n);
  if (file.version() > 1 && file.time() != run_.start + static_cast<double>(windows) * run_.duration)
    fail(file.origin(), ": it is of another time than its name says");
  return "";
}

bool Checkpoints::is_sound(std::size_t windows, const Ranks& ranks) {
  std::optional<bool>& known = saved_.at(windows);
  if (known) return *known;
  std::string foreign;
  try {
    ranks.together([&] { foreign = why_foreign(windows, ranks.share(tracers_.size())); });
  } catch (const Error& damage) {
    if (damage.cause() != Error::Cause::input) throw;
    warnings_.push_back(concat(damage.what(), "; its windows are run again"));
    return known.emplace(false);
  }
  ranks.together([&] {
    if (!foreign.empty()) fail(path_of(windows).string(), ": ", foreign, ", or ", way_out);
  });
  return known.emplace(true);
}

bool Checkpoints::load_latest(std::size_t last, TransportState& state, Budgets& budgets, const Ranks& ranks) {
  const auto is_usable = [&](const auto& entry) {
    return entry.first > budgets.windows && entry.first <= last && is_sound(entry.first, ranks);
  };
  const auto latest = std::ranges::find_if(std::views::reverse(saved_), is_usable);
  if (latest == saved_.rend()) return false;
  ranks.together([&] {
    const StateFile file(path_of(latest->first));
    const StateFile::StoredAir air = file.air();
    state.set_air(air.mass);
    budgets = {latest->first, air.steps, air.drift, {}, {}};
    const ItemRange own = ranks.share(tracers_.size());
    for (std::size_t n = 0; n < own.count; ++n) {
      const StateFile::StoredTracer tracer = file.tracer(own.first + n);
      tracer.give_to(state, n);
      budgets.emitted.push_back(tracer.emitted);
      budgets.decayed.push_back(tracer.decayed);
    }
  });
  return true;
}

void Checkpoints::save(TransportState& state, const Budgets& budgets, const TransportResults& results,
                       const Ranks& ranks) {
  const auto file =
      prepare_state_file(path_of(budgets.windows), run_, tracers_, identity_.text(), state, budgets, ranks);
  ranks.together([&] {
    if (ranks.is_first()) file->publish();
  });
  saved_[budgets.windows] = true;
  if (belongs_to_longer_run()) return;
  const auto last = std::find_if(std::reverse_iterator(saved_.find(budgets.windows)), saved_.rend(),
                                 [](const auto& entry) { return entry.second.value_or(true); });
  std::erase_if(saved_, [&, kept = last == saved_.rend() ? 0 : last->first](const auto& entry) {
    if (entry.first >= kept || results.is_due(entry.first)) return false;
    if (std::error_code ignored; ranks.is_first()) fs::remove(path_of(entry.first), ignored);
    return true;
  });
}

void Checkpoints::remove_all() {
  if (belongs_to_longer_run()) return;
  std::error_code ignored;
  for (const auto& [windows, is_sound] : saved_) fs::remove(path_of(windows), ignored);
  lock_.reset();
  fs::remove(folder_, ignored);
}

}  // namespace geokos::driver
