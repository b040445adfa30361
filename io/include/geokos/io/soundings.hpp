#pragma once
// Radiosonde soundings: the University of Wyoming's pages and CSV files, the Storm Prediction Center's text, IGRA 2's
// station files and ARM's netCDF.

#include <filesystem>
#include <map>

#include "geokos/atmosphere/sounding.hpp"
#include "geokos/io/dataset.hpp"

namespace geokos::io {

using SoundingReport = atmosphere::SoundingReport;

/// One ascent of a radiosonde.
struct Sounding {
  std::string title;
  std::vector<SoundingReport> reports;  ///< upwards, with strictly falling pressure; some may lie below the ground
  std::vector<std::string> warnings{};
  std::string fault{};  ///< why it has no reports; empty if it is sound
};

/// All soundings in a text. `origin` names it in messages. Throws only if there is none.
std::vector<Sounding> parse_soundings(std::string_view text, const std::string& origin);

/// Whether the file is text, or the netCDF of one ascent, and so no file of columns.
bool holds_soundings(const std::filesystem::path& path);
std::vector<Sounding> read_soundings(const std::filesystem::path& path);

/// Soundings on terrain-following levels, a column for each.
struct SoundingColumns {
  std::shared_ptr<const Source> source;  ///< by our names, in SI
  std::vector<std::string> titles, warnings;
  std::map<std::size_t, std::string> faults;  ///< of the columns that hold NaN
};

/// Throws if every sounding is faulty.
SoundingColumns open_soundings(const std::vector<std::filesystem::path>& paths, std::size_t levels);

}  // namespace geokos::io
