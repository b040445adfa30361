#pragma once
// The start of a window file: a preamble of fixed layout, and then the header as JSON.

#include "geokos/io/window_file.hpp"

namespace geokos::io {

inline constexpr std::string_view window_magic = "GEOKOSWF";
/// Windows start at multiples of this, so that each can be fetched and released alone.
inline constexpr std::size_t window_alignment = 65'536;
/// The header has room for those of this many windows, which are 57 years of hours.
inline constexpr std::size_t most_checksums = 500'000;

struct WindowLayout {
  WindowHeader header;
  std::size_t header_bytes, window_bytes;
  std::vector<std::uint64_t> checksums{};  ///< of each window, and of the last air mass; an older file has none
};

std::size_t section_bytes(const WindowHeader& header, const WindowSection& section);
std::size_t file_bytes(const WindowHeader& header, std::size_t header_bytes, std::size_t window_bytes);

/// Padded to the alignment.
std::string format_window_start(const WindowHeader& header, std::size_t window_bytes,
                                std::span<const std::uint64_t> checksums);
/// Throws unless every section of every window lies within a file of the size that it describes.
WindowLayout read_window_start(const std::filesystem::path& path);

}  // namespace geokos::io
