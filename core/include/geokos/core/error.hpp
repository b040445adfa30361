#pragma once

#include <cstdint>
#include <initializer_list>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "geokos/core/borrowed.hpp"
#include "geokos/core/floating_point.hpp"

namespace geokos {

namespace detail {

/// With its type hidden, the code for a stream is compiled once and not for each message.
using TextPart = Borrowed<std::ostream&>;

template <class Held>
struct Printer {
  Held part;
  void operator()(std::ostream& text) const { text << part; }
};

/// A literal or a manipulator is held as a pointer, so that literals of all lengths share a printer.
template <class Part>
using PrinterOf = Printer<
    std::conditional_t<std::is_array_v<Part> || std::is_function_v<Part>, std::decay_t<const Part&>, const Part&>>;

std::string join_parts(std::initializer_list<TextPart> parts);

}  // namespace detail

/// Joins its arguments as a stream would print them.
template <class... Parts>
std::string concat(const Parts&... parts) {
  return detail::join_parts({detail::TextPart(detail::PrinterOf<Parts>{parts})...});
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

namespace detail {
[[noreturn]] void fail_with(Error::Cause cause, std::initializer_list<TextPart> parts);
}  // namespace detail

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  detail::fail_with(Error::Cause::input, {detail::TextPart(detail::PrinterOf<Parts>{parts})...});
}

template <class... Parts>
[[noreturn]] void fail_machine(const Parts&... parts) {
  detail::fail_with(Error::Cause::machine, {detail::TextPart(detail::PrinterOf<Parts>{parts})...});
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
