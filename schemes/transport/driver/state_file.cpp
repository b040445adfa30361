#include "state_file.hpp"

#include "geokos/io/checksum.hpp"

namespace geokos::driver {
namespace {

constexpr const char* version_attribute = "geokos_checkpoint_version";

/// Of some numbers, and of the values that `piece` gives in turn. It is the top 52 bits, which a double holds.
double checksum_of(std::initializer_list<double> numbers, std::size_t pieces,
                   const std::function<std::vector<double>(std::size_t)>& piece) {
  std::vector<double> values;
  const auto bytes = [&](std::size_t n) { return std::as_bytes(std::span(values = piece(n))); };
  const std::uint64_t seed = io::checksum(std::as_bytes(std::span(numbers.begin(), numbers.size())));
  return static_cast<double>(io::checksum_of_pieces(pieces, bytes, seed) >> 12U);
}

/// What lies at an index of the first axes; with `cells`, those alone of the last axis.
io::Box box_at(const io::Variable& variable, const io::Shape& index, std::optional<ItemRange> cells) {
  io::Box box = io::box_at(variable, index);
  if (cells) std::tie(box.start.back(), box.count.back()) = std::pair(cells->first, cells->count);
  return box;
}

/// Its calls are collective over the ranks that split the cells.
struct StateWriter {
  const io::Header& header;
  io::Sink& sink;
  const Share& share;

  void write_numbers(std::string_view name, const io::Shape& index, transport::Values values) const {
    share.ranks.together([&] {
      if (share.ranks.is_first()) sink.write(*header.find(name), box_at(*header.find(name), index, {}), values.data());
    });
  }

  /// Returns the checksum of the numbers and the field.
  [[nodiscard]] double write_field(std::string_view name, const io::Shape& index, transport::Values values,
                                   std::initializer_list<double> numbers) const {
    share.ranks.together(
        [&] { sink.write(*header.find(name), box_at(*header.find(name), index, share.cells), values.data()); });
    return checksum_of(numbers, values.size() / share.cells.count, [&](std::size_t level) {
      return share.whole(values.subspan(level * share.cells.count, share.cells.count));
    });
  }

  void write_tracer(std::size_t index, transport::HeldState& state, std::size_t n, const Budgets& budgets) const {
    std::vector<double> values;
    state.get_tracer(n, values);
    double checksum = write_field("mixing_ratio", {index}, values, {budgets.emitted[n], budgets.decayed[n]});
    for (std::size_t moment = 0; moment < state.moments(); ++moment) {
      state.get_moment(n, moment, values);
      checksum = write_field("moments", {index, moment}, values, {checksum});
    }
    if (!budgets.sums.empty()) checksum = write_field("tracer_sums", {index}, budgets.sums[1 + n], {checksum});
    if (const io::Variable* samples = header.find("samples")) {
      const std::size_t count = samples->dimensions[1].size;
      values.assign(&budgets.samples[n * count], &budgets.samples[n * count] + count);
      share.ranks.sum(values);
      write_numbers("samples", {index}, values);
      checksum = checksum_of({checksum}, 1, [&](std::size_t /*piece*/) { return values; });
    }
    write_numbers("emitted", {index}, {&budgets.emitted[n], 1});
    write_numbers("decayed", {index}, {&budgets.decayed[n], 1});
    write_numbers("checksums", {index}, {&checksum, 1});
  }
};

}  // namespace

std::string grid_text(const io::WindowHeader& run) {
  return concat(globe_of(run).name(), " x ", run.levels(), run.is_dry ? ", dry" : ", moist", " air, ", run.calendar,
                " calendar");
}

std::unique_ptr<io::PendingFile> prepare_state_file(const std::filesystem::path& path, const io::WindowHeader& run,
                                                    const std::vector<Tracer>& tracers, const std::string& identity,
                                                    transport::HeldState& state, const Budgets& budgets,
                                                    const RankPart& part) {
  const Ranks& ranks = part.ranks;
  const io::Dimension cell{"cell", run.cells()}, level{"level", run.levels()}, tracer{"tracer", tracers.size()};
  const double time = run.start + static_cast<double>(budgets.windows) * run.duration;
  io::Header header{{{"air_mass", {level, cell}},
                     {"mixing_ratio", {tracer, level, cell}},
                     {"emitted", {tracer}},
                     {"decayed", {tracer}},
                     {"steps_and_drift", {{"two", 2}}},
                     {"checksums", {{"tracers_and_air", tracers.size() + 1}}}},
                    {{version_attribute, std::vector<double>{StateFile::newest_version}},
                     {"identity", ranks.broadcast(identity, 0)},
                     {"time", std::vector{time}},
                     {"grid", grid_text(run)},
                     {"tracer_names", names_of(tracers)}}};
  if (state.moments() > 0) header.variables.push_back({"moments", {tracer, {"moment", state.moments()}, level, cell}});
  if (!budgets.sums.empty())
    header.variables.insert(header.variables.end(),
                            {{"air_sums", {level, cell}}, {"tracer_sums", {tracer, level, cell}}});
  const std::size_t own_samples = budgets.samples.size() / std::max<std::size_t>(part.tracers.count, 1);
  const double samples = ranks.max(static_cast<double>(own_samples));
  if (samples > 0)
    header.variables.push_back({"samples", {tracer, {"observation", static_cast<std::size_t>(samples)}}});
  auto file = io::prepare_netcdf(path, header, ranks, [&](io::Sink& sink) {
    const StateWriter writer{header, sink, part.share};
    for (std::size_t n = 0; n < part.tracers.count; ++n) writer.write_tracer(part.tracers.first + n, state, n, budgets);
    if (!part.stores_air()) return;
    std::vector<double> air;
    state.get_air(air);
    double checksum = writer.write_field("air_mass", {}, air, {budgets.steps, budgets.drift, time});
    if (!budgets.sums.empty()) checksum = writer.write_field("air_sums", {}, budgets.sums[0], {checksum});
    writer.write_numbers("steps_and_drift", {}, std::array{budgets.steps, budgets.drift});
    writer.write_numbers("checksums", {tracers.size()}, {&checksum, 1});
  });
  ranks.together([&] { file->sync(); });
  return file;
}

StateFile::StateFile(const std::filesystem::path& path) : file_(io::open_without_axes(path)) {
  const std::vector<double> version = file_->header().attributes.numbers(version_attribute);
  ratios_ = file_->header().find("mixing_ratio");
  if (version.size() != 1 || (version[0] <= newest_version && (ratios_ == nullptr || ratios_->dimensions.size() != 3)))
    fail(origin(), ": it is damaged, or is not a checkpoint or a restart file");
  version_ = version[0];
}

double StateFile::time() const {
  const std::vector<double> time = file_->header().attributes.numbers("time");
  return time.size() == 1 ? time[0] : NAN;
}

bool StateFile::has_shape_of(const io::WindowHeader& run) const {
  return ratios_->dimensions[1].size == run.levels() && ratios_->dimensions[2].size == run.cells();
}

std::vector<double> StateFile::read(const std::string& name, const io::Shape& index,
                                    std::optional<ItemRange> cells) const {
  const io::Variable* variable = file_->header().find(name);
  const io::Shape shape = variable == nullptr ? io::Shape{} : variable->shape();
  if (shape.empty() || shape.size() < index.size() ||
      !std::equal(index.begin(), index.end(), shape.begin(), std::less<>()) || (cells && shape.back() < cells->end()))
    fail(origin(), ": its ", name, " is missing or short, so the file is damaged");
  const io::Box box = box_at(*variable, index, cells);
  std::vector<double> values(io::element_count(box.count));
  file_->read(*variable, box, values.data());
  return values;
}

double StateFile::checksum_of_field(const std::string& name, io::Shape index,
                                    std::initializer_list<double> numbers) const {
  index.push_back(0);
  return checksum_of(numbers, ratios_->dimensions[1].size, [&](std::size_t level) {
    index.back() = level;
    return read(name, index);
  });
}

void StateFile::require_checksum(std::size_t index, double found, std::string_view what) const {
  if (version_ != 1 && read("checksums", {index}).at(0) != found)
    fail(origin(), ": ", what, " does not have its checksum, so the file is damaged");
}

void StateFile::verify_air() const {
  double checksum = checksum_of_field("air_mass", {},
                                      {read("steps_and_drift", {0}).at(0), read("steps_and_drift", {1}).at(0), time()});
  if (has("air_sums")) checksum = checksum_of_field("air_sums", {}, {checksum});
  require_checksum(tracers(), checksum, "its air");
}

void StateFile::verify_tracer(std::size_t index) const {
  double checksum =
      checksum_of_field("mixing_ratio", {index}, {read("emitted", {index}).at(0), read("decayed", {index}).at(0)});
  for (std::size_t moment = 0; moment < moments(); ++moment)
    checksum = checksum_of_field("moments", {index, moment}, {checksum});
  if (has("tracer_sums")) checksum = checksum_of_field("tracer_sums", {index}, {checksum});
  if (has("samples"))
    checksum = checksum_of({checksum}, 1, [&](std::size_t /*piece*/) { return read("samples", {index}); });
  require_checksum(index, checksum, concat("its tracer ", index));
}

StateFile::StoredAir StateFile::air(const Share& share) const {
  return {read("air_mass", {}, share.cells), read("steps_and_drift", {0}).at(0), read("steps_and_drift", {1}).at(0)};
}

std::size_t StateFile::moments() const {
  const io::Variable* stored = file_->header().find("moments");
  return stored != nullptr && stored->dimensions.size() == 4 ? stored->dimensions[1].size : 0;
}

void StateFile::give_tracer(std::size_t index, const Share& share, transport::HeldState& state, std::size_t n,
                            Budgets& budgets) const {
  state.set_tracer(n, read("mixing_ratio", {index}, share.cells));
  for (std::size_t moment = 0; moments() == state.moments() && moment < moments(); ++moment)
    state.set_moment(n, moment, read("moments", {index, moment}, share.cells));
  budgets.emitted.at(n) = read("emitted", {index}).at(0);
  budgets.decayed.at(n) = read("decayed", {index}).at(0);
}

void StateFile::give_sums(const RankPart& part, Budgets& budgets) const {
  if (!budgets.sums.empty()) budgets.sums[0] = read("air_sums", {}, part.share.cells);
  for (std::size_t n = 0; n < part.tracers.count; ++n) {
    const std::size_t index = part.tracers.first + n, count = budgets.samples.size() / part.tracers.count;
    if (!budgets.sums.empty()) budgets.sums[1 + n] = read("tracer_sums", {index}, part.share.cells);
    if (count > 0) std::ranges::copy(read("samples", {index}, ItemRange{0, count}), &budgets.samples[n * count]);
  }
}

}  // namespace geokos::driver
