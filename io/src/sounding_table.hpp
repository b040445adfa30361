#pragma once

#include <array>

#include "cells.hpp"
#include "geokos/io/soundings.hpp"
#include "geokos/io/units.hpp"

namespace geokos::io {

/// The columns of one sounding: aligned under their headings, as the archive lists them, or between separators.
class SoundingTable {
 public:
  /// Nothing unless the line names at least a pressure and a height.
  static std::optional<SoundingTable> headed_by(std::string_view line);

  /// Returns whether `below`, the next line, was a row of units. Throws if a column is missing or has unknown units.
  bool find_units(std::string_view below, const std::string& place);
  [[nodiscard]] SoundingReport parse(std::string_view line, const std::string& place) const;

 private:
  static constexpr std::size_t quantity_count = 7;

  SoundingTable(std::string_view line, char separator);
  [[nodiscard]] bool has(std::size_t quantity) const { return columns_.at(quantity) < headings_.size(); }
  [[nodiscard]] std::vector<std::string_view> cells_of(std::string_view line, const std::string& place) const;
  [[nodiscard]] double value_of(std::string_view cell, std::size_t quantity, const std::string& place) const;

  char separator_;
  std::vector<Heading> headings_;
  std::vector<std::size_t> ends_;  ///< of the words in the line of headings
  std::array<std::size_t, quantity_count> columns_{};
  std::array<Conversion, quantity_count> to_si_{};
};

}  // namespace geokos::io
