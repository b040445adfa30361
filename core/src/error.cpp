#include "geokos/core/error.hpp"

#include <array>
#include <new>

namespace geokos {

std::string detail::join_parts(std::initializer_list<TextPart> parts) {
  const DefaultFloatingPoint environment;  // printing a signalling NaN would trap
  std::ostringstream text;
  text.precision(9);
  for (const TextPart& part : parts) part(text);
  return text.str();
}

void detail::fail_with(Error::Cause cause, std::initializer_list<TextPart> parts) {
  throw Error(join_parts(parts), cause);
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  std::ostringstream text;
  text.precision(3);
  text << bytes << ' ' << units[unit];
  return text.str();
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory", Error::Cause::machine);
  } catch (const std::exception& error) {
    return Error(error.what(), Error::Cause::machine);
  } catch (...) {
    return Error("an exception of unknown type", Error::Cause::machine);
  }
}

}  // namespace geokos
