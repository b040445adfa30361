#include <unistd.h>

#include <cstring>

#include "open_windows.hpp"
#include "transport/contest.hpp"

namespace geokos::driver {
namespace {

/// A folder that goes with all that is in it.
struct Scratch {
  std::filesystem::path path = std::filesystem::temp_directory_path() / concat("geokos-bench-", getpid());

  Scratch() {
    if (!create_directory(path)) fail_machine(path.string(), " is in the way");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(path, ignored);
  }
};

constexpr const char* reading_name = "a warm window, per value";

/// Both files are in the system's cache, and both readers copy all four fields into the same array. A run does less: it
/// uses the window file's in place.
BenchRow time_reading(const TransportTrial& trial, int repeats) {
  const Scratch folder;
  io::WindowHeader header = transport::window_header(trial.globe, trial.levels, false);
  header.duration = hour;
  header.windows = 1;
  const std::array fields{&trial.air_mass, &trial.transfers.x, &trial.transfers.y, &trial.transfers.z};
  io::WindowWriter writer(folder.path / "window.gkw", header);
  io::Header compressed;
  for (std::size_t n = 0; n < fields.size(); ++n) {
    writer.write(0, header.sections[n].name, *fields.at(n));
    compressed.variables.push_back({header.sections[n].name,
                                    {{"level", header.levels()}, {"cell", header.cells()}},
                                    {},
                                    io::Storage::compressed_float64});
  }
  writer.write(1, "air_mass", trial.air_mass);
  writer.publish();
  io::write_netcdf(folder.path / "window.nc", compressed, Ranks(), [&](io::Sink& sink) {
    for (std::size_t n = 0; n < fields.size(); ++n) sink.write_all(compressed.variables[n], *fields.at(n));
  });

  std::vector<double> values(trial.air_mass.size());
  BenchRow row{reading_name, fields.size() * values.size(), HUGE_VAL, "compressed netCDF", HUGE_VAL};
  const auto keep_best = [&](double& best, const auto& read) {
    stop_if_interrupted();
    double seconds = 0;
    {
      const Stopwatch watch(seconds);
      read();
    }
    if (values != trial.transfers.z) fail_machine("a file of the benchmark was read back wrong");
    best = std::min(best, seconds);
  };
  for (int turn = 0; turn < repeats; ++turn) {
    keep_best(row.seconds, [&] {
      const io::WindowFile file(folder.path / "window.gkw");
      file.fetch(0);
      for (const io::WindowSection& section : header.sections)
        std::memcpy(values.data(), file.section(0, section.name).data, sizeof(double) * values.size());
    });
    keep_best(row.baseline_seconds, [&] {
      const auto file = io::open_netcdf(folder.path / "window.nc");
      for (const io::Variable& variable : compressed.variables)
        file->read(variable, {{0, 0}, variable.shape()}, values.data());
    });
  }
  return row;
}

}  // namespace

BenchResult bench_transport(const BenchOptions& options) {
  options.refuse_input("transport", "flow");
  constexpr std::size_t levels = 72;
  const int resolution =
      options.items == 0 ? 90
                         : std::max(2, static_cast<int>(std::sqrt(static_cast<double>(options.items) / 6 / levels)));
  io::require_memory(8.0 * 62 * 6 * resolution * resolution * levels, "the benchmark");
  const TransportTrial trial(resolution, levels);
  BenchResult result{"updates",
                     concat("DCMIP 1-1 on ", trial.globe.name(), " x ", levels,
                            "; an update is a cell, a tracer and one of a step's 6 sweeps; best of ", options.repeats)};
  run_transport_contest(trial, options.execution.backend, options.execution.launch(), options.turns(), result);
  if (io::netcdf_library().empty()) {
    result.notes.emplace_back("reading was not timed, since this build has no netCDF");
  } else if (options.turns().wants(reading_name)) {
    result.rows.push_back(time_reading(trial, std::min(options.repeats, 3)));
  }
  return result;
}

}  // namespace geokos::driver
