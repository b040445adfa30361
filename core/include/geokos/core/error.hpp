#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>

#include "geokos/core/floating_point.hpp"

namespace geokos {

/// Joins its arguments as a stream would print them.
template <class... Parts>
std::string concat(const Parts&... parts) {
  const DefaultFloatingPoint environment;  // printing a signalling NaN would trap
  std::ostringstream text;
  text.precision(9);
  (text << ... << parts);
  return text.str();
}

/// A size for people: "1.5 GB".
std::string format_bytes(double bytes);

/// The one exception that geokos throws. Its message says what, where, found and expected.
class Error : public std::runtime_error {
 public:
  enum class Cause : std::uint8_t {
    input,        ///< bad arguments, configuration or data, or a back end that is not available
    machine,      ///< disk, memory or device
    interrupted,  ///< a signal asked the program to stop
  };

  explicit Error(const std::string& message, Cause cause = Cause::input) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const noexcept { return cause_; }

 private:
  Cause cause_;
};

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(concat(parts...));
}

template <class... Parts>
[[noreturn]] void fail_machine(const Parts&... parts) {
  throw Error(concat(parts...), Error::Cause::machine);
}

/// Runs `work`, and begins the message of any Error from it with `origin`.
template <class Work>
auto naming(const std::string& origin, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(concat(origin, ": ", error.what()), error.cause());
  }
}

/// Call inside a catch block: whatever was thrown, as an Error. Other libraries' exceptions count as machine failures.
Error current_error();

}  // namespace geokos
