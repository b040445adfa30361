#include "checkpoints.hpp"

#include <algorithm>

namespace geokos::driver {
namespace {

namespace fs = std::filesystem;
constexpr double checkpoint_version = 1;
constexpr std::string_view prefix = "after_window_";

io::Box tracer_box(const io::Variable& ratios, std::size_t tracer) {
  return {{tracer, 0, 0}, {1, ratios.dimensions[1].size, ratios.dimensions[2].size}};
}

}  // namespace

Checkpoints::Checkpoints(fs::path folder, RunIdentity identity, const io::WindowHeader& run, std::size_t tracers)
    : folder_(std::move(folder)), identity_(std::move(identity)) {
  const io::Dimension cell{"cell", run.cells()}, level{"level", run.levels()}, tracer{"tracer", tracers};
  header_.variables = {{"air_mass", {level, cell}},
                       {"mixing_ratio", {tracer, level, cell}},
                       {"emitted", {tracer}},
                       {"decayed", {tracer}},
                       {"steps_and_drift", {{"two", 2}}}};
  header_.attributes = {{"geokos_checkpoint_version", std::vector{checkpoint_version}}, {"identity", identity_.text()}};
}

fs::path Checkpoints::path_of(std::size_t windows) const { return folder_ / concat(prefix, windows, ".nc"); }

std::vector<std::size_t> Checkpoints::list() const {
  std::error_code error;
  fs::create_directory(folder_, error);
  if (!fs::is_directory(folder_))
    fail("output.checkpoint: the folder ", folder_.string(), " cannot be made: ", error.message());
  std::vector<std::size_t> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string stem = entry.path().stem().string();
    const auto number = stem.starts_with(prefix) ? io::parse_number(stem.substr(prefix.size())) : std::nullopt;
    if (number >= 1 && number <= 1e9 && entry.path() == path_of(static_cast<std::size_t>(*number)))
      found.push_back(static_cast<std::size_t>(*number));
  }
  std::ranges::sort(found);
  return found;
}

void Checkpoints::save(TransportState& state, const Budgets& budgets, const Ranks& ranks) const {
  const io::Variable& ratios = *header_.find("mixing_ratio");
  const ItemRange own = ranks.share(ratios.dimensions[0].size);
  io::write_netcdf(path_of(budgets.windows), header_, ranks, [&](io::Sink& sink) {
    std::vector<double> values;
    for (std::size_t n = 0; n < own.count; ++n) {
      state.get_tracer(n, values);
      sink.write(ratios, tracer_box(ratios, own.first + n), values.data());
      sink.write(*header_.find("emitted"), {{own.first + n}, {1}}, &budgets.emitted[n]);
      sink.write(*header_.find("decayed"), {{own.first + n}, {1}}, &budgets.decayed[n]);
    }
    if (!ranks.is_first()) return;
    state.get_air(values);
    sink.write_all(*header_.find("air_mass"), values);
    sink.write_all(*header_.find("steps_and_drift"), {budgets.steps, budgets.drift});
  });
}

void Checkpoints::require_own(const io::Source& file) const {
  constexpr std::size_t most_named = 10;
  constexpr const char* way_out = "empty the folder to start again";
  const io::Header& found = file.header();
  if (found.attributes.numbers("geokos_checkpoint_version") != std::vector{checkpoint_version})
    fail(file.origin(), ": it is not a checkpoint of format ", checkpoint_version, "; ", way_out);
  std::vector<std::string> differences =
      naming(file.origin(), [&] { return identity_.differences_from(found.attributes.text("identity").value_or("")); });
  const auto is_there = [&](const io::Variable& ours) {
    return found.find(ours.name) != nullptr && found.find(ours.name)->shape() == ours.shape();
  };
  if (differences.empty() && !std::ranges::all_of(header_.variables, is_there))
    differences.emplace_back("it has another grid or number of tracers");
  if (differences.empty()) return;
  differences.resize(std::min(differences.size(), most_named));
  fail(file.origin(), ": it is the checkpoint of another configuration: ", io::join(differences, "; "),
       ". Restore that configuration, or ", way_out);
}

Budgets Checkpoints::load(std::size_t windows, TransportState& state, ItemRange tracers) const {
  const auto file = io::open_netcdf(path_of(windows));
  require_own(*file);
  const auto read = [&](std::string_view name) { return file->read_all(*header_.find(name)); };
  std::vector<double> values = read("air_mass");
  state.set_air(values);
  Budgets budgets{windows, read("steps_and_drift")[0], read("steps_and_drift")[1], {}, {}};
  const std::vector<double> emitted = read("emitted"), decayed = read("decayed");
  for (std::size_t n = 0; n < tracers.count; ++n) {
    file->read(*header_.find("mixing_ratio"), tracer_box(*header_.find("mixing_ratio"), tracers.first + n),
               values.data());
    state.set_tracer(n, values);
    budgets.emitted.push_back(emitted[tracers.first + n]);
    budgets.decayed.push_back(decayed[tracers.first + n]);
  }
  return budgets;
}

void Checkpoints::remove(std::size_t windows) const {
  std::error_code ignored;
  fs::remove(path_of(windows), ignored);
}

void Checkpoints::remove_all() const {
  const std::vector<std::size_t> all = list();
  for (std::size_t n = all.size(); n > 0; --n) remove(all[n - 1]);  // what is left can be resumed
  std::error_code not_empty;
  fs::remove(folder_, not_empty);
}

}  // namespace geokos::driver
