// Files of soundings, as columns.

#include "geokos/io/soundings.hpp"

#include <algorithm>

#include "ascent.hpp"
#include "geokos/core/error.hpp"
#include "geokos/io/files.hpp"
#include "geokos/io/sources.hpp"

namespace geokos::io {
namespace {

/// The values of all columns so far, by quantity.
class ColumnCollector {
 public:
  explicit ColumnCollector(std::size_t levels) : column_(levels), fields_(column_.fields()) {
    fields_.emplace_back(&atmosphere::quantity("surface_air_temperature"), std::span(&summary_.surface_temperature, 1));
    fields_.emplace_back(&atmosphere::quantity("surface_specific_humidity"), std::span(&summary_.surface_humidity, 1));
  }

  SoundingColumns columns;

  void add(Sounding sounding, const std::string& place) {
    std::ranges::move(sounding.warnings, std::back_inserter(columns.warnings));
    if (sounding.fault.empty()) interpolate(sounding, place);
    if (!sounding.fault.empty()) columns.faults.emplace(columns.titles.size(), sounding.fault);
    for (const auto& [quantity, profile] : fields_) {
      for (const double value : profile) values_[quantity].push_back(sounding.fault.empty() ? value : NAN);
    }
    // Commas separate the names in a result file.
    std::ranges::replace(columns.titles.emplace_back(sounding.title), ',', ' ');
  }

  void finish(const std::string& origin) {
    const auto dataset = std::make_shared<MemoryDataset>(origin);
    for (const auto& [quantity, profile] : fields_) {
      if (!any_has_winds_ && quantity->name.ends_with("_wind")) continue;
      Variable variable{
          std::string(quantity->name), {{"column", columns.titles.size()}}, {{"units", std::string(quantity->units)}}};
      if (quantity->extent != Extent::column)
        variable.dimensions.push_back({quantity->extent == Extent::layers ? "level" : "interface", profile.size()});
      dataset->add(variable, std::move(values_[quantity]));
    }
    columns.source = dataset;
  }

 private:
  void interpolate(Sounding& sounding, const std::string& place) {
    try {
      summary_ = atmosphere::interpolate_sounding(sounding.reports, column_);
    } catch (const Error& error) {
      sounding.fault = concat(place, ": ", error.what());
      return;
    }
    if (!summary_.has_winds) summary_.doubts.emplace_back("it has no winds, so no momentum is transported");
    for (const std::string& doubt : summary_.doubts) columns.warnings.push_back(concat(place, ": ", doubt));
    any_has_winds_ |= summary_.has_winds;
  }

  atmosphere::ModelColumn column_;
  atmosphere::SoundingSummary summary_;
  std::vector<std::pair<const atmosphere::Quantity*, std::span<const double>>> fields_;
  std::map<const atmosphere::Quantity*, std::vector<double>> values_;
  bool any_has_winds_ = false;
};

}  // namespace

bool holds_soundings(const std::filesystem::path& path) {
  return !is_dataset(path) || (is_hdf5_or_netcdf(path) && is_arm_sonde(*open_source(path)));
}

std::vector<Sounding> read_soundings(const std::filesystem::path& path) {
  if (!is_dataset(path)) return parse_soundings(read_text(path), path.string());
  const std::unique_ptr<Source> source = open_source(path);
  if (!is_arm_sonde(*source)) fail(path.string(), ": this is a column file; only soundings can be listed together");
  return {read_arm_sonde(*source)};
}

SoundingColumns open_soundings(const std::vector<std::filesystem::path>& paths, std::size_t levels) {
  ColumnCollector collector(levels);
  for (const auto& path : paths) {
    for (const Sounding& sounding : read_soundings(path))
      collector.add(sounding, concat(path.string(), " (", sounding.title, ")"));
  }
  collector.finish(paths.size() == 1 ? paths[0].string() : concat(paths.size(), " pages of soundings"));
  SoundingColumns& columns = collector.columns;
  if (!columns.faults.empty() && columns.faults.size() == columns.titles.size()) fail(columns.faults.begin()->second);
  // A station's whole record has tens of thousands of soundings.
  constexpr std::size_t most_warnings = 20;
  if (columns.warnings.size() > most_warnings + 1) {
    columns.warnings[most_warnings] = concat(columns.source->origin(), ": ", columns.warnings.size() - most_warnings,
                                             " more warnings about soundings are not shown");
    columns.warnings.resize(most_warnings + 1);
  }
  return columns;
}

}  // namespace geokos::io
