#pragma once
// Fowler, Noll and Vo's hash FNV-1a, which is the same with any compiler.

#include <cstdint>
#include <string>
#include <string_view>

#include "geokos/io/dataset.hpp"

namespace geokos::driver {

std::uint64_t digest_of(std::string_view bytes, std::uint64_t so_far = 0xcbf29ce484222325);

/// Of the bits of all values, as 16 hexadecimal digits. Every NaN counts alike.
std::string digest_of(const io::Source& results);

}  // namespace geokos::driver
