// Checks the text grids of Esri and Surfer, before GDAL reads them.

#include <algorithm>
#include <cmath>
#include <map>

#include "geokos/core/error.hpp"
#include "geokos/io/raster.hpp"
#include "geokos/io/text.hpp"

namespace geokos::io {
namespace {

class GridWords {
 public:
  GridWords(std::string_view text, const std::string& origin) : rest_(text), origin_(origin) {}

  /// Empty at the end.
  std::string_view peek() {
    for (; next_ == words_.size() && !rest_.empty(); next_ = 0, ++line_) words_ = split(take_line(rest_), " \t\x1a");
    return next_ < words_.size() ? words_[next_] : "";
  }
  void skip() { ++next_; }

  /// Esri's programs write the decimal commas of their locale.
  double take_number(bool is_esri) {
    std::string word(peek());
    if (word.empty()) refuse("the file ends; expected more numbers");
    if (is_esri) std::ranges::replace(word, ',', '.');
    const auto value = word.find_first_of("dD") == std::string::npos ? parse_number(word) : std::nullopt;
    if (!value && !(is_esri && word == "nan"))
      refuse("found ", quote(peek()), "; expected a number, or the header's code for no value");
    skip();
    return value.value_or(NAN);
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(origin_, ":", line_, ": ", parts...);
  }

 private:
  std::string_view rest_;
  const std::string& origin_;
  std::vector<std::string_view> words_;
  std::size_t next_ = 0, line_ = 0;
};

/// Each returns the number of values.
double read_esri_header(GridWords& words) {
  std::map<std::string, double> keys;
  while (lists("ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodata_value",
               to_lower(words.peek()))) {
    const std::string key = to_lower(words.peek());
    words.skip();
    keys[key] = words.take_number(true);
  }
  const auto has = [&](const char* first, const char* second) { return keys.contains(first) && keys.contains(second); };
  if (!has("ncols", "nrows") || has("xllcorner", "yllcorner") == has("xllcenter", "yllcenter") ||
      !(keys.contains("cellsize") || has("dx", "dy")))
    words.refuse(
        "the header is not whole; expected ncols, nrows, cellsize, and xllcorner with yllcorner or xllcenter with "
        "yllcenter");
  return keys["ncols"] * keys["nrows"];
}

double read_surfer_header(GridWords& words) {
  words.skip();
  const double columns = words.take_number(false), rows = words.take_number(false);
  for (int limit = 0; limit < 6; ++limit) words.take_number(false);
  return columns * rows;
}

}  // namespace

void check_text_grid(std::string_view text, const std::string& origin) {
  GridWords words(text, origin);
  const bool is_esri = words.peek() != "DSAA";
  const double expected = is_esri ? read_esri_header(words) : read_surfer_header(words);
  double count = 0;
  for (; !words.peek().empty(); ++count) words.take_number(is_esri);
  if (count != expected) words.refuse("the grid has ", count, " values; expected ", expected, ", as its header says");
}

}  // namespace geokos::io
