// ICGEM's grids: keys up to `end_of_head`, and then rows of longitude, latitude, perhaps a height, and a value.

#include <map>

#include "geokos/io/raster.hpp"
#include "ubc_lines.hpp"

namespace geokos::io {
namespace {

class IcgemHead {
 public:
  explicit IcgemHead(UbcLines& lines) : lines_(lines) {
    for (lines.require_next("end_of_head"); !lines.words[0].starts_with("end_of_head");
         lines.require_next("end_of_head")) {
      if (lines.words.size() > 1) keys_.emplace(to_lower(lines.words[0]), lines.words[1]);
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return keys_.contains(key); }
  [[nodiscard]] std::string text(const std::string& key) const {
    if (!has(key)) lines_.refuse("the head has no ", key, "; expected that of an ICGEM grid");
    return keys_.at(key);
  }
  [[nodiscard]] double number(const std::string& key) const { return lines_.number(text(key)); }
  [[nodiscard]] std::size_t count(const std::string& key) const { return lines_.count(text(key), 1); }

 private:
  const UbcLines& lines_;
  std::map<std::string, std::string> keys_;
};

}  // namespace

Raster parse_icgem_grid(std::string_view text, const std::string& origin) {
  UbcLines lines(text, origin);
  const IcgemHead head(lines);
  Raster raster{head.count("longitude_parallels"),
                head.count("latitude_parallels"),
                {head.number("longlimit_west"), head.number("latlimit_south")}};
  const auto step = [&](const char* last, double first, std::size_t count) {
    const double size = count > 1 ? (head.number(last) - first) / static_cast<double>(count - 1) : 1;
    if (!(size > 0 && size <= 360))
      lines.refuse("the head's ", last, " gives steps of ", size, " degrees; expected some above 0");
    return size;
  };
  raster.column_step[0] = step("longlimit_east", raster.first[0], raster.columns);
  raster.row_step[1] = step("latlimit_north", raster.first[1], raster.rows);
  raster.map_units = MapUnits::degrees;
  if (head.has("unit")) raster.units = to_lower(head.text("unit")) == "mgal" ? "mGal" : head.text("unit");
  const std::size_t points = raster.columns * raster.rows;
  if (points > text.size() / 6)
    lines.refuse("the head has ", raster.columns, " x ", raster.rows,
                 " points; expected a row for each, but the file is too short");
  const double gap = head.has("gapvalue") ? head.number("gapvalue") : NAN;
  if (head.has("height_over_ell")) raster.heights = {head.number("height_over_ell")};

  raster.values.resize(points);
  std::vector<bool> is_given(points);
  std::size_t words = 0;
  for (std::size_t row = 0; row < points; ++row) {
    if (!lines.next()) lines.refuse("the file ends after ", row, " points; expected ", points);
    if (row == 0) words = std::clamp<std::size_t>(lines.words.size(), 3, 4);
    if (lines.words.size() != words)
      lines.refuse_line("longitude, latitude, perhaps a height, and a value, in each row alike");
    const double i = (lines.number(lines.words[0]) - raster.first[0]) / raster.column_step[0];
    const double j = (lines.number(lines.words[1]) - raster.first[1]) / raster.row_step[1];
    const auto is_on = [](double place, std::size_t count) {
      return place > -0.5 && place < static_cast<double>(count) - 0.5 && std::abs(place - std::round(place)) < 0.1;
    };
    if (!is_on(i, raster.columns) || !is_on(j, raster.rows)) lines.refuse_line("a point of the head's grid");
    const std::size_t n = std::llround(j) * raster.columns + std::llround(i);
    if (is_given[n]) lines.refuse_line("each point once");
    is_given[n] = true;
    const double value = lines.number_or_nan(lines.words.back());
    raster.values[n] = value == gap ? NAN : value;
    if (words == 3) continue;
    raster.heights.resize(points);
    raster.heights[n] = lines.number(lines.words[2]);
  }
  if (lines.next()) lines.refuse("this is point ", points + 1, "; expected ", points, ", as the head says");
  return raster;
}

}  // namespace geokos::io
