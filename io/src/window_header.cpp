#include "window_header.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <iomanip>

#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/checksum.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

using Json = nlohmann::ordered_json;

struct Preamble {
  std::array<char, 8> magic;
  std::uint32_t version, byte_order;
  std::uint64_t header_bytes;  ///< where the first window starts
};
constexpr std::uint32_t byte_order_mark = 0x01020304;
constexpr std::size_t most_header_bytes = 1 << 24;

const Json& entry(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key)) fail("its header has no ", key);
  return object.at(key);
}

[[noreturn]] void reject(const char* key, const Json& found, const std::string& expected) {
  const std::string shown = found.is_structured() ? found.type_name() : found.dump();
  fail("its header's ", key, " is ", quote(shown), "; expected ", expected);
}

double number(const Json& found, const char* key, double lowest, double highest) {
  if (!found.is_number() || !(found.get<double>() >= lowest && found.get<double>() <= highest))
    reject(key, found, concat("a number from ", lowest, " to ", highest));
  return found.get<double>();
}

double number_at(const Json& object, const char* key, double lowest, double highest) {
  return number(entry(object, key), key, lowest, highest);
}

std::size_t count_at(const Json& object, const char* key, double lowest, double highest) {
  if (!entry(object, key).is_number_integer()) reject(key, entry(object, key), "a whole number");
  return static_cast<std::size_t>(number_at(object, key, lowest, highest));
}

std::string text_at(const Json& object, const char* key, const std::vector<std::string>& allowed = {}) {
  const Json& found = entry(object, key);
  if (!found.is_string() || (!allowed.empty() && std::ranges::count(allowed, found.get<std::string>()) == 0))
    reject(key, found, allowed.empty() ? "text" : list_alternatives(allowed));
  return found.get<std::string>();
}

const Json& list_at(const Json& object, const char* key, std::size_t fewest, std::size_t most) {
  const Json& found = entry(object, key);
  if (!found.is_array() || found.size() < fewest || found.size() > most)
    reject(key, found, concat("a list of ", fewest, " to ", most));
  return found;
}

WindowSection parse_section(const Json& json, const WindowHeader& header, std::size_t first_free,
                            std::size_t window_bytes) {
  const Json& shape = list_at(json, "shape", 2, 2);
  const auto cells = static_cast<double>(header.cells());
  number(shape[1], "number of cells in a section", cells, cells);
  const WindowSection section{text_at(json, "name"), text_at(json, "units"),
                              static_cast<std::size_t>(number(shape[0], "number of rows in a section", 1, 1e5)),
                              text_at(json, "type", {"float64", "float32"}) == "float32",
                              count_at(json, "offset", 0, 1e15)};
  if (section.offset % 64 != 0 || section.offset < first_free ||
      section.offset + section_bytes(header, section) > window_bytes)
    fail("its section ", quote(section.name), " starts at ", section.offset,
         "; expected a multiple of 64, after the one before and within the window");
  if (header.find(section.name) != nullptr) fail("it has two sections named ", quote(section.name));
  return section;
}

WindowLayout parse_header(const Json& json, std::size_t header_bytes) {
  WindowHeader header{text_at(json, "grid", {"latlon", "cubed_sphere"})};
  header.panels = header.grid == "latlon" ? 1 : 6;
  header.nx = static_cast<int>(count_at(json, "nx", 1, 20'000));
  header.ny = static_cast<int>(count_at(json, "ny", 1, 20'000));
  header.west = number_at(json, "west", -720, 720);
  header.radius = number_at(json, "radius", 1e-3, 1e11);
  header.gravity = number_at(json, "gravity", 1e-3, 1e3);
  for (const Json& value : list_at(json, "hybrid_a", 2, 10'001))
    header.hybrid_a.push_back(number(value, "hybrid_a", -1e8, 1e8));
  for (const Json& value : list_at(json, "hybrid_b", header.hybrid_a.size(), header.hybrid_a.size()))
    header.hybrid_b.push_back(number(value, "hybrid_b", -1, 2));
  text_at(json, "level_order", {"top_first"});
  header.is_dry = text_at(json, "air", {"dry", "moist"}) == "dry";
  header.calendar = text_at(json, "calendar", {"standard", "noleap", "360_day"});
  header.start = number_at(json, "start_seconds", -3e11, 3e11);
  header.duration = number_at(json, "window_seconds", 1e-3, 1e9);
  header.windows = count_at(json, "windows", 1, 1e9);
  header.case_name = text_at(json, "case");
  header.provenance = text_at(json, "provenance");
  const std::size_t window_bytes = count_at(json, "window_bytes", 1, 1e18 / static_cast<double>(header.windows + 1));
  if (window_bytes % window_alignment != 0)
    reject("window_bytes", window_bytes, concat("a multiple of ", window_alignment));
  std::size_t first_free = 0;
  for (const Json& listed : list_at(json, "sections", 1, 1000)) {
    header.sections.push_back(parse_section(listed, header, first_free, window_bytes));
    first_free = header.sections.back().offset + section_bytes(header, header.sections.back());
  }
  if (header.sections[0].name != "air_mass" || header.sections[0].offset != 0)
    fail("its first section is not air_mass, at the offset 0");
  return {header, header_bytes, window_bytes};
}

/// Of a fixed width, so that the header's size is known before the windows are.
std::string as_hexadecimal(std::uint64_t number) { return concat(std::hex, std::setw(16), std::setfill('0'), number); }

/// Of the JSON's text before its last member, which holds it.
std::string checksum_of_header(std::string_view text) {
  return as_hexadecimal(checksum(std::as_bytes(std::span(text.substr(0, text.rfind("\"header_checksum\""))))));
}

/// None in a file from before there were any.
std::vector<std::uint64_t> parse_checksums(const Json& json, std::string_view text) {
  std::vector<std::uint64_t> checksums;
  if (!json.contains("checksums") && !json.contains("header_checksum")) return checksums;
  if (text_at(json, "header_checksum") != checksum_of_header(text))
    fail("its header does not have its checksum, so the file is damaged; copy or pack it again");
  for (const Json& listed : list_at(json, "checksums", 0, most_checksums)) {
    const std::string digits = listed.is_string() ? listed.get<std::string>() : "";
    if (std::from_chars(digits.data(), digits.data() + digits.size(), checksums.emplace_back(), 16).ec != std::errc())
      reject("checksums", listed, "hexadecimal digits");
  }
  return checksums;
}

WindowLayout parse_start(const std::filesystem::path& path, const std::string& start, std::size_t size) {
  if (!start.starts_with(window_magic)) fail("this is not a window file; expected one that 'geokos pack' wrote");
  Preamble preamble{};
  if (start.size() < sizeof preamble) fail("it is cut short: it has ", size, " bytes");
  std::memcpy(&preamble, start.data(), sizeof preamble);
  if (preamble.byte_order != byte_order_mark) fail("its byte order is not this machine's; pack it again here");
  if (preamble.version != window_format_version)
    fail("its format is of version ", preamble.version, "; expected ", window_format_version,
         ", which is the newest that this geokos reads");
  if (preamble.header_bytes == 0 || preamble.header_bytes % window_alignment != 0 ||
      preamble.header_bytes > most_header_bytes)
    fail("its header is said to have ", preamble.header_bytes, " bytes; expected a multiple of ", window_alignment,
         " up to ", most_header_bytes);
  if (preamble.header_bytes > size)
    fail("it is cut short: it has ", size, " bytes; expected ", preamble.header_bytes, " for the header alone");
  const std::string text = read_start(path, preamble.header_bytes).substr(sizeof preamble);
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > 16) fail("its header is nested too deeply");
    return true;
  };
  const Json json = Json::parse(text.c_str(), is_shallow, false);
  if (json.is_discarded()) fail("its header is damaged: it is not JSON");
  WindowLayout layout = parse_header(json, preamble.header_bytes);
  const std::size_t expected = file_bytes(layout.header, layout.header_bytes, layout.window_bytes);
  if (size != expected)
    fail(size < expected ? "it is cut short: " : "", "it has ", size, " bytes; expected ", expected, " for its ",
         layout.header.windows, " windows");
  layout.checksums = parse_checksums(json, text);
  return layout;
}

}  // namespace

std::size_t section_bytes(const WindowHeader& header, const WindowSection& section) {
  return section.rows * header.cells() * (section.is_single ? 4 : 8);
}

std::size_t file_bytes(const WindowHeader& header, std::size_t header_bytes, std::size_t window_bytes) {
  return header_bytes + header.windows * window_bytes + section_bytes(header, header.sections.front());
}

std::string format_window_start(const WindowHeader& header, std::size_t window_bytes,
                                std::span<const std::uint64_t> checksums) {
  Json json{{"grid", header.grid},
            {"nx", header.nx},
            {"ny", header.ny},
            {"west", header.west},
            {"radius", header.radius},
            {"gravity", header.gravity},
            {"air", header.is_dry ? "dry" : "moist"},
            {"calendar", header.calendar},
            {"start", format_time(header.start, header.calendar)},
            {"start_seconds", header.start},
            {"window_seconds", header.duration},
            {"windows", header.windows},
            {"window_bytes", window_bytes},
            {"case", header.case_name},
            {"provenance", header.provenance},
            {"level_order", "top_first"},
            {"hybrid_a", header.hybrid_a},
            {"hybrid_b", header.hybrid_b}};
  for (const WindowSection& section : header.sections) {
    json["sections"].push_back({{"name", section.name},
                                {"units", section.units},
                                {"type", section.is_single ? "float32" : "float64"},
                                {"shape", {section.rows, header.cells()}},
                                {"offset", section.offset}});
  }
  for (const std::uint64_t sum : checksums) json["checksums"].push_back(as_hexadecimal(sum));
  const auto text = [&] { return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; };
  json["header_checksum"] = "";
  json["header_checksum"] = checksum_of_header(text());
  std::string start = std::string(sizeof(Preamble), '\0') + text();
  start.resize((start.size() / window_alignment + 1) * window_alignment);
  Preamble preamble{{}, window_format_version, byte_order_mark, start.size()};
  std::ranges::copy(window_magic, preamble.magic.begin());
  std::memcpy(start.data(), &preamble, sizeof preamble);
  return start;
}

WindowLayout read_window_start(const std::filesystem::path& path) {
  const std::string start = read_start(path, sizeof(Preamble));
  return naming(path.string(), [&] { return parse_start(path, start, std::filesystem::file_size(path)); });
}

}  // namespace geokos::io
