#include "geokos/io/checksum.hpp"

#define XXH_INLINE_ALL  // so that only its header is needed, and it uses this processor's vectors
// g++ 12 takes the undefined lanes of its own AVX-512 intrinsics for uninitialised values.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <xxhash.h>
#pragma GCC diagnostic pop

#include <fstream>
#include <vector>

#include "geokos/core/error.hpp"

namespace geokos::io {

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.empty() ? static_cast<const void*>("") : bytes.data(), bytes.size(), seed);
}

std::uint64_t checksum_of_pieces(std::size_t pieces,
                                 const std::function<std::span<const std::byte>(std::size_t)>& piece,
                                 std::uint64_t seed) {
  XXH3_state_t state{};
  XXH3_64bits_reset_withSeed(&state, seed);
  for (std::size_t n = 0; n < pieces; ++n) {
    const std::span<const std::byte> bytes = piece(n);
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
  }
  return XXH3_64bits_digest(&state);
}

std::uint64_t checksum_of_file(const std::filesystem::path& path, std::size_t bytes) {
  std::ifstream file(path, std::ios::binary);
  std::vector<char> piece(std::min(bytes, std::size_t{1} << 20U));
  std::uint64_t sum = 0;
  for (std::size_t done = 0; done < bytes; done += piece.size()) {
    piece.resize(std::min(piece.size(), bytes - done));
    if (!file.read(piece.data(), std::ssize(piece))) fail_machine(path.string(), ": reading failed");
    sum = checksum(std::as_bytes(std::span(piece)), sum);
  }
  return sum;
}

}  // namespace geokos::io
