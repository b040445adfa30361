#include "udunits.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>

#include "geokos/core/shared_library.hpp"

namespace geokos::io {
namespace {

/// UDUNITS multiplies prefixes in binary, so that g cm-3 comes out a few bits away from 1000 kg m-3.
double without_rounding_error(double factor) {
  std::array<char, 32> text{};
  double decimal = factor;
  std::from_chars(text.begin(), std::to_chars(text.begin(), text.end(), factor, std::chars_format::scientific, 9).ptr,
                  decimal);
  return std::abs(decimal - factor) < 2e-15 * std::abs(factor) ? decimal : factor;
}

class Udunits {
 public:
  Udunits() {
    if (!library_)
      fail_machine("converting units needs the library UDUNITS-2, which is missing; install libudunits2-0 or udunits2");
    library_.call<void*>("ut_set_error_message_handler", library_.function<void()>("ut_ignore"));
    system_ = library_.call<void*>("ut_read_xml", static_cast<const char*>(nullptr));
    if (system_ == nullptr)
      fail_machine("UDUNITS-2 cannot read its database; set UDUNITS2_XML_PATH to the file udunits2.xml");
  }

  [[nodiscard]] std::optional<Conversion> convert(const std::string& from, const std::string& to) const {
    const Owned source = parse(from), target = parse(to), one = parse("1");
    if (!source || !target) return std::nullopt;
    // The library also converts a unit to its reciprocal, and a radian to 1. Their quotient tells those apart.
    const Owned quotient = own(library_.call<void*>("ut_divide", source.get(), target.get()));
    if (!quotient || library_.call<int>("ut_is_dimensionless", quotient.get()) == 0 || has_radians(quotient))
      return std::nullopt;
    const std::optional<double> scale = value_in(1, quotient, one), offset = value_in(0, source, target);
    if (!scale || !offset || !std::isnormal(*scale) || !std::isfinite(*offset)) return std::nullopt;
    return Conversion{without_rounding_error(*scale), without_rounding_error(*offset)};
  }

 private:
  using Owned = std::unique_ptr<void, void (*)(void*)>;
  static constexpr int utf8 = 2;                 // UT_UTF8
  static constexpr unsigned in_base_units = 8U;  // UT_ASCII | UT_DEFINITION

  [[nodiscard]] Owned own(void* object, const char* deleter = "ut_free") const {
    return {object, library_.function<void(void*)>(deleter)};
  }

  [[nodiscard]] Owned parse(const std::string& text) const {
    return own(library_.call<void*>("ut_parse", system_, text.c_str(), utf8));
  }

  [[nodiscard]] bool has_radians(const Owned& unit) const {
    std::array<char, 256> text{};
    library_.call<int>("ut_format", unit.get(), text.data(), text.size() - 1, in_base_units);
    return std::string_view(text.data()).find("rad") != std::string_view::npos;
  }

  [[nodiscard]] std::optional<double> value_in(double value, const Owned& from, const Owned& to) const {
    const Owned converter = own(library_.call<void*>("ut_get_converter", from.get(), to.get()), "cv_free");
    return converter ? std::optional(library_.call<double>("cv_convert_double", converter.get(), value)) : std::nullopt;
  }

  SharedLibrary library_{"libudunits2.so.0", "libudunits2.0.dylib"};
  void* system_ = nullptr;
};

}  // namespace

std::optional<Conversion> udunits_conversion(const std::string& from, const std::string& to) {
  static std::mutex mutex;  // the library's parser is not re-entrant
  const std::scoped_lock lock(mutex);
  static const Udunits udunits;
  static std::map<std::pair<std::string, std::string>, std::optional<Conversion>> known;
  const auto found = known.find({from, to});
  return found != known.end() ? found->second : known[{from, to}] = udunits.convert(from, to);
}

}  // namespace geokos::io
