// libFuzzer's entry to each parser of ours; GEOKOS_PARSER names one. A parser may refuse its input with an Error.
// Anything else that it throws, and whatever the sanitizers see, is a finding.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/raster.hpp"
#include "geokos/io/soundings.hpp"
#include "geokos/io/table.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/ubc.hpp"
#include "geokos/io/window_file.hpp"
#include "geokos/rtm/coefficients.hpp"
#include "geokos/transport/species.hpp"
#include "io/src/array_file.hpp"
#include "schemes/rtm/src/crtm/model.hpp"
#include "schemes/transport/driver/run_identity.hpp"

namespace geokos {

const std::string_view driver::version = "0";
rtm::Coefficients rtm::built_in_coefficients(std::string_view instrument) {
  fail(instrument, " is not built into the fuzzer");
}

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// The path of a file in memory that holds the bytes, and then zeros up to `size`.
std::string as_file(std::string_view bytes, std::size_t size) {
  static const int file = memfd_create("fuzz", 0);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) >= 0 &&
          ftruncate(file, static_cast<off_t>(size)) == 0);
  return concat("/proc/self/fd/", file);
}

void sounding(std::string_view text) {
  for (const io::Sounding& found : io::parse_soundings(text, "page")) {
    for (std::size_t i = 1; i < found.reports.size(); ++i)
      require(found.reports[i].pressure < found.reports[i - 1].pressure);
  }
}

void table(std::string_view text) {
  const auto names_x = [](const std::vector<io::Heading>& headings) {
    return std::ranges::count(headings, "x", &io::Heading::name) > 0;
  };
  const io::TextTable found(std::string(text), "table", names_x, {"x", "y", "z"});
  for (std::size_t column = 0; column < found.headings().size(); ++column)
    require(found.texts(column).size() == found.rows() && found.numbers(column).size() == found.rows());
}

void mesh(std::string_view text) {
  std::vector<std::string> warnings;
  for (const std::vector<double>& edges : io::parse_ubc_mesh(text, "mesh", &warnings))
    require(edges.size() > 1 && std::ranges::is_sorted(edges));
}

void model(std::string_view text) { require(io::parse_ubc_model(text, "model", {3, 2, 2}).size() == 12); }

void vectors(std::string_view text) { require(io::parse_ubc_vectors(text, "vectors", {2, 1, 2}).size() == 12); }

void octree(std::string_view text) {
  io::looks_like_ubc_octree(text);
  const io::UbcOctree found = io::parse_ubc_octree(text, "octree");
  require(io::parse_ubc_octree(io::format_ubc_octree(found), "again").cells == found.cells && !found.prisms().empty());
}

void require_whole(const io::Raster& raster) {
  require(!raster.values.empty() && raster.values.size() == raster.columns * raster.rows);
  require(raster.heights.size() <= 1 || raster.heights.size() == raster.values.size());
}
void geosoft(std::string_view bytes) { require_whole(io::parse_geosoft_grid(bytes, "grid")); }
void text_grid(std::string_view text) { io::check_text_grid(text, "grid"); }
void icgem(std::string_view text) { require_whole(io::parse_icgem_grid(text, "grid")); }

void observations(std::string_view text) {
  io::looks_like_ubc_observations(text);
  const io::UbcObservations found = io::parse_ubc_observations(text, "observations");
  require(found.values.size() == found.components.size());
  for (const std::vector<double>& values : found.values) require(values.size() == found.positions.size());
}

void use(const rtm::Coefficients& found) { rtm::predictor_count(found, rtm::choose_channels(found, {})); }

void coefficients(std::string_view text) { use(rtm::parse_coefficients(text, "coefficients")); }

/// A line is an array: its name, its extents, a colon, and values that repeat to fill it.
auto arrays_in(std::string_view text) {
  decltype(rtm::CrtmFile::arrays) arrays;
  for (const std::string_view line : io::split_lines(text)) {
    const auto halves = io::split(line, ":");
    const auto words = io::split(halves.size() == 2 ? halves[0] : "", " "),
               values = io::split(halves.size() == 2 ? halves[1] : "", " ");
    if (words.empty() || words.size() > 4 || values.empty()) continue;
    rtm::StoredArray array;
    std::size_t count = 1;
    for (std::size_t i = 1; i < words.size(); ++i)
      count *= array.shape.emplace_back(
          static_cast<std::size_t>(std::clamp(io::parse_number(words[i]).value_or(1), 0.0, 16.0)));
    for (std::size_t i = 0; i < count; ++i)
      array.values.push_back(io::parse_number(values[i % values.size()]).value_or(NAN));
    arrays[std::string(words[0])] = array;
  }
  return arrays;
}

void coefficient_arrays(std::string_view text) {
  const auto arrays = arrays_in(text);
  const auto read = [&](const std::string& path) {
    const std::string name = path.substr(std::strlen("/COEF/"));
    return arrays.contains(name) ? std::optional(arrays.at(name)) : std::nullopt;
  };
  use(rtm::coefficients_from_arrays(read, "arrays"));
}

void pack(const rtm::Coefficients& found) {
  require(rtm::crtm::Tables(found, {.channels = rtm::choose_channels(found, {})}).model.channels > 0);
}

/// Cuts a SpcCoeff file from the TauCoeff file that follows it.
std::pair<std::string_view, std::string_view> two_files(std::string_view bytes) {
  constexpr std::string_view mark = "\n====\n";
  const std::size_t place = bytes.find(mark);
  return {bytes.substr(0, place), place == std::string_view::npos ? "" : bytes.substr(place + mark.size())};
}

void crtm_binary(std::string_view bytes) {
  const auto [first, second] = two_files(bytes);
  const rtm::CrtmFile spectrum = rtm::parse_crtm_spectrum(first, "spectrum");
  pack(rtm::crtm_coefficients(rtm::parse_crtm_transmittances(second, "transmittances"), spectrum));
}

void crtm_arrays(std::string_view text) {
  const auto [first, second] = two_files(text);
  pack(rtm::crtm_coefficients({"transmittances", "", arrays_in(second)}, {"spectrum", "", arrays_in(first)}));
}

/// The file has the seed's size, so that a changed header can still be accepted.
void window(std::string_view start) {
  const io::WindowFile file(as_file(start, 2 * 65'536 + 8 * 4 * 8));
  const io::WindowHeader& header = file.header();
  io::format_time(header.start, header.calendar);
  for (std::size_t n = 0; n < header.windows; ++n) {
    file.fetch(n);
    file.verify(n + 1);
    for (const io::WindowSection& section : header.sections) {
      const io::Reals values = file.section(n, section.name);
      require(values.size == 0 || values[values.size - 1] == 0);
    }
  }
}

void units_and_times(std::string_view text) {
  for (const char* si : {"K", "Pa", "kg kg-1", "1"}) io::conversion(text, si);
  for (const char* calendar : {"standard", "noleap", "360_day"}) {
    io::time_conversion(text, calendar);
    if (const auto seconds = io::parse_time(text, calendar))
      require(std::abs(*io::parse_time(io::format_time(*seconds, calendar), calendar) - *seconds) <= 1);
  }
}

void classic_header(std::string_view bytes) {
  std::istringstream file{std::string(bytes)};
  require(!(io::classic_file_bytes(file) < 0));
}

void substance(std::string_view units) {
  require(transport::split_substance(units).units.size() <= units.size());
  transport::species_within(units);
}

/// The first line is an assignment from the command line, and the rest is the file.
void configuration(std::string_view text) {
  const std::string assignment(io::take_line(text));
  driver::Config config(text, "run.toml");
  config.set(assignment);
  config.numbers({"list", ""}, 0, 1000);
  config.number({"a.number", ""}, -1e9, 1e9);
  config.choices({"names", ""}, {"one", "two"});
  config.tables_in("tracers");
  require(driver::Config(config.resolved(), "").given().size() <= 3);
  config.reject_unknown_keys();
}

void identity(std::string_view text) {
  driver::Config config("", "");
  config.resolve("input.file", std::string("/a"));
  std::ignore = driver::RunIdentity(config, {}).differences_from(text);
}

void text(std::string_view bytes) {
  const std::string read = io::read_text(as_file(bytes, bytes.size()));
  if (const auto number = io::parse_number(io::trim(read)))
    require(io::parse_number(io::format_number(*number)) == number);
  io::suggest(io::quote(read), {"a", "bc"});
}

}  // namespace
}  // namespace geokos

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace geokos;
  static const auto parse = std::map<std::string, void (*)(std::string_view)>{
      {"classic_header", classic_header},
      {"configuration", configuration},
      {"crtm_arrays", crtm_arrays},
      {"crtm_binary", crtm_binary},
      {"geosoft", geosoft},
      {"icgem", icgem},
      {"text_grid", text_grid},
      {"octree", octree},
      {"vectors", vectors},
      {"identity", identity},
      {"substance", substance},
      {"coefficient_arrays", coefficient_arrays},
      {"coefficients", coefficients},
      {"mesh", mesh},
      {"model", model},
      {"observations", observations},
      {"sounding", sounding},
      {"table", table},
      {"text", text},
      {"units", units_and_times},
      {"window", window}}.at(std::getenv("GEOKOS_PARSER") != nullptr ? std::getenv("GEOKOS_PARSER") : "");
  try {
    parse({reinterpret_cast<const char*>(data), size});
  } catch (const Error& refusal) {
    require(std::strlen(refusal.what()) > 0);
  }
  return 0;
}
