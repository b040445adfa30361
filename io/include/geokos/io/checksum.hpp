#pragma once
// The checksum of stored files: xxHash's XXH3 of 64 bits, which is about as fast as memory.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

namespace geokos::io {

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);

/// The same, of the bytes that `piece(n)` gives for each n below `pieces`, one after another.
std::uint64_t checksum_of_pieces(std::size_t pieces,
                                 const std::function<std::span<const std::byte>(std::size_t)>& piece,
                                 std::uint64_t seed = 0);

/// Of a file's first bytes, a megabyte at a time. Each piece's checksum is the seed of the next.
std::uint64_t checksum_of_file(const std::filesystem::path& path, std::size_t bytes);

}  // namespace geokos::io
