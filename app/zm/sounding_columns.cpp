// ZM's inputs from radiosondes.

#include "columns.hpp"
#include "geokos/io/soundings.hpp"

namespace geokos::app {

Columns sounding_columns(const std::vector<std::filesystem::path>& pages, const io::InputKeys& keys, std::size_t levels,
                         const std::set<Process>& processes) {
  const io::SoundingColumns soundings = io::open_soundings(pages, levels);
  Columns columns = dataset_columns({soundings.source}, keys, processes);
  // The levels are our choice, so the results must say where they are.
  for (const FieldInfo& info : {zm::info::pressure, zm::info::interface_pressure, zm::info::height}) {
    const io::Variable& stored = *soundings.source->header().find(info.name);
    io::Variable coordinate = stored;
    coordinate.attributes["long_name"] = std::string(info.long_name);
    columns.coordinates.add(coordinate, soundings.source->read_all(stored));
  }
  columns.time_step = zm::Params().time_step;
  columns.names = soundings.titles;
  columns.faults = soundings.faults;
  columns.warnings.insert(columns.warnings.begin(), soundings.warnings.begin(), soundings.warnings.end());
  return columns;
}

}  // namespace geokos::app
