#include "checkpoints.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>

#include "geokos/io/checksum.hpp"

namespace geokos::driver {
namespace {

namespace fs = std::filesystem;
constexpr std::string_view prefix = "after_window_", remembered_prefix = "inversion_";
constexpr const char* way_out = "empty the folder to start again";

std::string checksum_text(std::span<const double> values) { return concat(io::checksum(std::as_bytes(values))); }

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

std::string Checkpoints::why_foreign(const std::string& identity, bool has_other_shape,
                                     std::string_view free_keys) const {
  constexpr std::size_t most_named = 10;
  if (identity.empty()) fail("it has no identity, so the file is damaged");
  std::vector<std::string> differences = identity_.differences_from(identity, free_keys);
  if (differences.empty() && has_other_shape) differences.emplace_back("it has another grid or number of tracers");
  differences.resize(std::min(differences.size(), most_named));
  return differences.empty() ? ""
                             : concat("it is the checkpoint of another configuration: ", io::join(differences, "; "),
                                      ". Restore that configuration");
}

std::string Checkpoints::why_foreign(std::size_t windows, ItemRange own) const {
  const StateFile file(path_of(windows));
  if (file.version() > StateFile::newest_version)
    return concat("its format is of version ", file.version(), "; expected at most ", StateFile::newest_version,
                  ". Use a newer geokos");
  std::string foreign = naming(file.origin(), [&] {
    return why_foreign(file.text("identity"), !file.has_shape_of(run_) || file.tracers() != tracers_.size());
  });
  if (!foreign.empty()) return foreign;
  if (own.first == 0) file.verify_air();
  for (std::size_t n = 0; n < own.count; ++n) file.verify_tracer(own.first + n);
  if (file.version() > 1 && file.time() != run_.start + static_cast<double>(windows) * run_.duration)
    fail(file.origin(), ": it is of another time than its name says");
  return "";
}

bool Checkpoints::passes(const fs::path& path, const std::function<std::string()>& inspect, const Ranks& ranks) {
  std::string foreign;
  try {
    ranks.together([&] { foreign = inspect(); });
  } catch (const Error& damage) {
    if (damage.cause() != Error::Cause::input) throw;
    warnings_.push_back(concat(damage.what(), "; its windows are run again"));
    return false;
  }
  ranks.together([&] {
    if (!foreign.empty()) fail(path.string(), ": ", foreign, ", or ", way_out);
  });
  return true;
}

bool Checkpoints::is_sound(std::size_t windows, const Ranks& ranks) {
  std::optional<bool>& known = saved_.at(windows);
  if (!known)
    known = passes(path_of(windows), [&] { return why_foreign(windows, ranks.share(tracers_.size())); }, ranks);
  return *known;
}

std::vector<double> Checkpoints::recall(const fs::path& path, std::string& foreign) const {
  const auto file = io::open_without_axes(path);
  const io::Attributes& attributes = file->header().attributes;
  foreign = naming(file->origin(), [&] {
    return why_foreign(attributes.text("identity").value_or(""), false,
                       "transport.inversion.tolerance transport.inversion.max_iterations");
  });
  std::vector<double> values = file->read_all(io::require_input(*file, "values", "values"));
  if (checksum_text(values) != attributes.text("checksum"))
    fail(file->origin(), ": it does not have its checksum, so the file is damaged");
  return values;
}

std::vector<double> Checkpoints::remembered(const std::string& name,
                                            const std::function<std::vector<double>()>& compute, const Ranks& ranks) {
  const fs::path path = folder_ / concat(remembered_prefix, name, ".nc");
  std::vector<double> values;
  const auto inspect = [&] {
    std::string foreign;
    values = recall(path, foreign);
    return foreign;
  };
  if (std::error_code ignored; ranks.min(fs::exists(path, ignored) ? 1 : 0) > 0 && passes(path, inspect, ranks))
    return values;
  ranks.together([&] { values = compute(); });
  ranks.together([&] {
    if (!ranks.is_first()) return;
    const io::Header header{{{"values", {{"value", values.size()}}}},
                            {{"identity", identity_.text()}, {"checksum", checksum_text(values)}}};
    const auto file =
        io::prepare_netcdf(path, header, Ranks(), [&](io::Sink& sink) { sink.write_all(header.variables[0], values); });
    file->sync();
    file->publish();
  });
  return values;
}

bool Checkpoints::load_latest(std::size_t last, transport::HeldState& state, Budgets& budgets, const RankPart& part) {
  const Ranks& ranks = part.ranks;
  const auto is_usable = [&](const auto& entry) {
    return entry.first > budgets.windows && entry.first <= last && is_sound(entry.first, ranks);
  };
  const auto latest = std::ranges::find_if(std::views::reverse(saved_), is_usable);
  if (latest == saved_.rend()) return false;
  ranks.together([&] {
    const StateFile file(path_of(latest->first));
    const StateFile::StoredAir air = file.air(part.share);
    state.set_air(air.mass);
    std::tie(budgets.windows, budgets.steps, budgets.drift) = std::tie(latest->first, air.steps, air.drift);
    for (std::size_t n = 0; n < part.tracers.count; ++n)
      file.give_tracer(part.tracers.first + n, part.share, state, n, budgets);
    file.give_sums(part, budgets);
  });
  return true;
}

void Checkpoints::save(transport::HeldState& state, const Budgets& budgets, const TransportResults& results,
                       const RankPart& part) {
  const Ranks& ranks = part.ranks;
  const auto file =
      prepare_state_file(path_of(budgets.windows), run_, tracers_, identity_.text(), state, budgets, part);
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

void Checkpoints::remove_all(bool keeps_remembered) {
  if (belongs_to_longer_run()) return;
  std::error_code ignored;
  for (const auto& [windows, is_sound] : saved_) fs::remove(path_of(windows), ignored);
  for (fs::directory_iterator entry(folder_, ignored); !keeps_remembered && entry != fs::directory_iterator();
       entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with(remembered_prefix)) fs::remove(entry->path(), ignored);
  }
  lock_.reset();
  fs::remove(folder_, ignored);
}

}  // namespace geokos::driver
