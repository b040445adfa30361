#include "geokos/driver/digest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace geokos::driver {

std::uint64_t digest_of(std::string_view bytes, std::uint64_t so_far) {
  for (const char byte : bytes) so_far = (so_far ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return so_far;
}

std::string digest_of(const io::Source& results) {
  std::uint64_t digest = digest_of("");
  for (const io::Variable& variable : results.header().variables) {
    std::vector<double> values(io::element_count(variable.shape()));
    results.read(variable, {io::Shape(variable.shape().size()), variable.shape()}, values.data());
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, NAN);
    digest = digest_of({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)}, digest);
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace geokos::driver
