#include "state_file.hpp"

#include "geokos/io/checksum.hpp"

namespace geokos::driver {
namespace {

constexpr const char* version_attribute = "geokos_checkpoint_version";

/// Its top 52 bits, which a double holds.
double checksum_of(std::span<const double> array, std::initializer_list<double> numbers) {
  const std::uint64_t seed = io::checksum(std::as_bytes(std::span(numbers.begin(), numbers.size())));
  return static_cast<double>(io::checksum(std::as_bytes(array), seed) >> 12U);
}

/// Of a variable whose first axis counts the tracers, or of a list.
io::Box box_along(const io::Variable& variable, std::size_t first, std::size_t count) {
  io::Box box{io::Shape(variable.dimensions.size()), variable.shape()};
  box.start.at(0) = first;
  box.count.at(0) = count;
  return box;
}

}  // namespace

std::string grid_text(const io::WindowHeader& run) {
  return concat(globe_of(run).name(), " x ", run.levels(), run.is_dry ? ", dry" : ", moist", " air, ", run.calendar,
                " calendar");
}

std::unique_ptr<io::PendingFile> prepare_state_file(const std::filesystem::path& path, const io::WindowHeader& run,
                                                    const std::vector<Tracer>& tracers, const std::string& identity,
                                                    TransportState& state, const Budgets& budgets, const Ranks& ranks) {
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
  auto file = io::prepare_netcdf(path, header, ranks, [&](io::Sink& sink) {
    const auto write = [&](std::string_view name, std::size_t index, const double* values) {
      sink.write(*header.find(name), box_along(*header.find(name), index, 1), values);
    };
    const ItemRange own = ranks.share(tracers.size());
    std::vector<double> values;
    for (std::size_t n = 0; n < own.count; ++n) {
      state.get_tracer(n, values);
      double checksum = checksum_of(values, {budgets.emitted[n], budgets.decayed[n]});
      write("mixing_ratio", own.first + n, values.data());
      for (std::size_t moment = 0; moment < state.moments(); ++moment) {
        state.get_moment(n, moment, values);
        checksum = checksum_of(values, {checksum});
        sink.write(*header.find("moments"), {{own.first + n, moment, 0, 0}, {1, 1, level.size, cell.size}},
                   values.data());
      }
      write("emitted", own.first + n, &budgets.emitted[n]);
      write("decayed", own.first + n, &budgets.decayed[n]);
      write("checksums", own.first + n, &checksum);
    }
    if (!ranks.is_first()) return;
    state.get_air(values);
    const double checksum = checksum_of(values, {budgets.steps, budgets.drift, time});
    sink.write_all(*header.find("air_mass"), values);
    sink.write_all(*header.find("steps_and_drift"), {budgets.steps, budgets.drift});
    write("checksums", tracers.size(), &checksum);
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

std::vector<double> StateFile::read(const std::string& name, std::size_t first, std::size_t count) const {
  const io::Variable* variable = file_->header().find(name);
  if (variable == nullptr || variable->dimensions.empty() || variable->dimensions[0].size < first + count)
    fail(origin(), ": its ", name, " is missing or short, so the file is damaged");
  const io::Box box = box_along(*variable, first, count);
  std::vector<double> values(io::element_count(box.count));
  file_->read(*variable, box, values.data());
  return values;
}

void StateFile::require_checksum(std::size_t index, double found, std::string_view what) const {
  if (version_ != 1 && read("checksums", index, 1).at(0) != found)
    fail(origin(), ": ", what, " does not have its checksum, so the file is damaged");
}

StateFile::StoredAir StateFile::air() const {
  const std::vector<double> numbers = read("steps_and_drift", 0, 2);
  StoredAir air{read("air_mass", 0, ratios_->dimensions[1].size), numbers.at(0), numbers.at(1)};
  require_checksum(tracers(), checksum_of(air.mass, {air.steps, air.drift, time()}), "its air");
  return air;
}

StateFile::StoredTracer StateFile::tracer(std::size_t index) const {
  StoredTracer tracer{read("mixing_ratio", index, 1), read("emitted", index, 1).at(0), read("decayed", index, 1).at(0)};
  double checksum = checksum_of(tracer.ratios, {tracer.emitted, tracer.decayed});
  if (moments() > 0) tracer.moments = read("moments", index, 1);
  for (std::size_t first = 0, size = tracer.ratios.size(); size > 0 && first + size <= tracer.moments.size();
       first += size)
    checksum = checksum_of(std::span(tracer.moments).subspan(first, size), {checksum});
  require_checksum(index, checksum, concat("its tracer ", index));
  return tracer;
}

std::size_t StateFile::moments() const {
  const io::Variable* stored = file_->header().find("moments");
  return stored != nullptr && stored->dimensions.size() == 4 ? stored->dimensions[1].size : 0;
}

void StateFile::StoredTracer::give_to(TransportState& state, std::size_t tracer) const {
  state.set_tracer(tracer, ratios);
  for (std::size_t n = 0; moments.size() == state.moments() * ratios.size() && n < state.moments(); ++n)
    state.set_moment(tracer, n, std::span(moments).subspan(n * ratios.size(), ratios.size()));
}

}  // namespace geokos::driver
