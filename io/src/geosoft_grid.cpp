// Geosoft's binary grids: a header of 512 bytes, and then vectors of numbers, perhaps in blocks that zlib has
// compressed.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "geokos/core/shared_library.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/raster.hpp"

namespace geokos::io {
namespace {

constexpr std::size_t geosoft_header_bytes = 512;

template <class Value>
Value stored_at(std::string_view bytes, std::size_t place) {
  if (place > bytes.size() || bytes.size() - place < sizeof(Value))
    fail("the file ends after ", bytes.size(), " bytes; expected a whole Geosoft grid");
  Value value{};
  std::memcpy(&value, &bytes[place], sizeof value);
  return value;
}

/// A table of the blocks' places and sizes follows the header. Each block has a heading of its own.
std::string inflate_blocks(std::string_view bytes, std::size_t expected) {
  static const SharedLibrary zlib{"libz.so.1", "libz.dylib"};
  if (!zlib) fail_machine("a compressed Geosoft grid needs the library zlib, which is missing");
  using Length = unsigned long;  // NOLINT(google-runtime-int): it is zlib's
  constexpr std::size_t table = geosoft_header_bytes + 16, heading = 16;
  const std::size_t blocks = stored_at<std::uint32_t>(bytes, geosoft_header_bytes + 8);
  std::string plain(expected, '\0');
  std::size_t done = 0;
  for (std::size_t n = 0; n < blocks; ++n) {
    const auto place = stored_at<std::uint64_t>(bytes, table + 8 * n);
    const std::size_t size = stored_at<std::uint32_t>(bytes, table + 8 * blocks + 4 * n);
    if (place > bytes.size() || size > bytes.size() - place || size <= heading)
      fail("its block ", n, " lies outside the file; expected a whole Geosoft grid");
    Length length = expected - done;
    if (zlib.function<int(char*, Length*, const char*, Length)>("uncompress")(
            &plain[done], &length, &bytes[place + heading], size - heading) != 0)
      fail("its block ", n, " is damaged, or not compressed by zlib; save the grid without compression");
    done += length;
  }
  plain.resize(done);
  return plain;
}

/// Each type has its own code for a gap.
template <class Value>
double element(std::string_view bytes, std::size_t n) {
  const auto value = stored_at<Value>(bytes, n * sizeof(Value));
  constexpr Value largest = std::numeric_limits<Value>::max();
  if constexpr (std::is_floating_point_v<Value>) {
    return value <= static_cast<Value>(-1e32) ? NAN : value;
  } else {
    return value == (std::is_signed_v<Value> ? -largest : largest) ? NAN : static_cast<double>(value);
  }
}

using ElementReader = double (*)(std::string_view, std::size_t);
ElementReader reader_of(int size, int kind) {
  constexpr int is_unsigned = 0, is_signed = 1, is_real = 2;
  switch (kind < 0 || kind > is_real ? 0 : 4 * size + kind) {
    case 4 + is_unsigned: return element<std::uint8_t>;
    case 4 + is_signed: return element<std::int8_t>;
    case 8 + is_unsigned: return element<std::uint16_t>;
    case 8 + is_signed: return element<std::int16_t>;
    case 16 + is_unsigned: return element<std::uint32_t>;
    case 16 + is_signed: return element<std::int32_t>;
    case 16 + is_real: return element<float>;
    case 32 + is_real: return element<double>;
    default:
      fail("its numbers have ", size, " bytes and the kind ", kind, "; expected integers or reals, and no colours");
  }
}

Raster decode_geosoft_grid(std::string_view bytes) {
  std::ignore = stored_at<char>(bytes, geosoft_header_bytes - 1);
  const auto [flagged_size, kind, length, vectors, order] = stored_at<std::array<std::int32_t, 5>>(bytes, 0);
  const auto reals = stored_at<std::array<double, 7>>(bytes, 20);
  const auto [step_along, step_across, east, north, rotation, base, divisor] = reals;
  constexpr int compressed = 1024;
  const int size = flagged_size % compressed;
  auto* const read = reader_of(size, kind);
  if (length < 1 || vectors < 1 || (order != 1 && order != -1))
    fail("it has ", vectors, " vectors of ", length, " numbers, in the order ", order,
         "; expected some of each, and 1 or -1");
  if (!std::ranges::all_of(reals, [](double value) { return std::isfinite(value); }) || step_along <= 0 ||
      step_across <= 0 || divisor == 0)
    fail("its header has the steps ", step_along, " and ", step_across, " and the scale ", divisor,
         "; expected finite numbers, and steps above 0");
  const double needed = static_cast<double>(length) * vectors * size;
  const bool is_compressed = flagged_size >= compressed;
  if (needed >
      static_cast<double>(bytes.size() - geosoft_header_bytes) * (is_compressed ? 1100 : 1))  // zlib gains no more
    fail("the file ends after ", bytes.size(), " bytes; expected ", length, " x ", vectors,
         " numbers in this Geosoft grid");
  require_memory(needed * (1 + 8.0 / size), "the grid");
  const std::string inflated = is_compressed ? inflate_blocks(bytes, static_cast<std::size_t>(needed)) : "";
  const std::string_view numbers = is_compressed ? inflated : bytes.substr(geosoft_header_bytes);

  const bool by_rows = order == 1;
  const double cosine = std::cos(rotation * std::numbers::pi / 180), sine = std::sin(rotation * std::numbers::pi / 180);
  const double width = by_rows ? step_along : step_across, height = by_rows ? step_across : step_along;
  Raster raster{static_cast<std::size_t>(by_rows ? length : vectors),
                static_cast<std::size_t>(by_rows ? vectors : length),
                {east, north},
                {width * cosine, width * sine},
                {0 - height * sine, height * cosine}};
  raster.values.resize(raster.columns * raster.rows);
  for (std::size_t n = 0; n < raster.values.size(); ++n)
    raster.values[n] =
        read(numbers, by_rows ? n : n % raster.columns * raster.rows + n / raster.columns) / divisor + base;
  return raster;
}

}  // namespace

Raster parse_geosoft_grid(std::string_view bytes, const std::string& origin) {
  return naming(origin, [&] { return decode_geosoft_grid(bytes); });
}

}  // namespace geokos::io
