#include "ground_split.hpp"

#include <algorithm>

namespace geokos::driver {

GroundSplit::GroundSplit(const ColumnLayout& whole, LevelOrder order, std::span<const double> levels_above_ground,
                         std::size_t fewest_levels)
    : whole_(whole), order_(order) {
  std::map<std::size_t, std::vector<std::size_t>> alike;
  for (std::size_t i = 0; i < levels_above_ground.size(); ++i) {
    const auto levels = static_cast<std::size_t>(levels_above_ground[i]);
    alike[levels >= fewest_levels ? levels : whole.grid.levels].push_back(i);
  }
  if (alike.empty() || alike.begin()->first == whole.grid.levels) return;

  std::vector<FieldInfo> fields(whole.arrays.size());
  std::ranges::transform(whole.arrays, fields.begin(), &ColumnLayout::Array::info);
  std::size_t input_bytes = 0, output_bytes = 0;  // the parts follow each other in the whole's buffers
  for (auto& [levels, columns] : alike) {
    ColumnLayout& part = parts_.emplace_back(Grid{columns.size(), levels, whole.grid.tracers}, fields, false);
    for (auto& array : part.arrays) array.offset += array.info.is_input() ? input_bytes : output_bytes;
    input_bytes += part.input_bytes;
    output_bytes += part.output_bytes;
    columns_.push_back(std::move(columns));
  }
}

std::size_t GroundSplit::spare_bytes(const ColumnLayout& whole) {
  return std::min(whole.grid.levels, whole.grid.columns) * 64 * whole.arrays.size();
}

std::size_t GroundSplit::first_level(const ColumnLayout& part) const {
  return order_ == LevelOrder::top_first ? 0 : whole_.grid.levels - part.grid.levels;
}

template <class Visit>
void GroundSplit::for_each_element(std::size_t part, Extent extent, const Visit& visit) const {
  const Grid& grid = parts_[part].grid;
  const std::size_t first = extent == Extent::column ? 0 : first_level(parts_[part]);
  for (std::size_t plane = 0, own = 0; plane < grid.planes(extent); ++plane) {
    for (std::size_t row = 0; row < grid.rows(extent); ++row) {
      const std::size_t start = (plane * whole_.grid.rows(extent) + first + row) * whole_.leading;
      for (const std::size_t column : columns_[part]) visit(own++, start + column);
    }
  }
}

void GroundSplit::split(std::byte* input, std::vector<std::byte>& scratch) const {
  if (parts_.empty()) return;
  scratch.assign(input, input + whole_.input_bytes);
  for (const auto& array : whole_.arrays) {
    const FieldInfo& row = array.info;
    for (std::size_t part = 0; part < parts_.size() && row.is_input(); ++part) {
      const auto* from = whole_.values<const double>(scratch.data(), row.name);
      auto* to = parts_[part].values<double>(input, row.name);
      for_each_element(part, row.extent, [&](std::size_t own, std::size_t all) { to[own] = from[all]; });
    }
  }
}

const std::byte* GroundSplit::join(const std::byte* output, std::vector<std::byte>& scratch) const {
  if (parts_.empty()) return output;
  scratch.assign(whole_.output_bytes, std::byte{});
  for (const auto& array : whole_.arrays) {
    const FieldInfo& row = array.info;
    if (row.is_input()) continue;
    if (row.content == Content::real && row.below_ground != 0)
      std::fill_n(whole_.values<double>(scratch.data(), row.name), whole_.leading * array.each(), row.below_ground);
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      const auto copy = [&]<class Value>(Value /*type*/, const auto& change) {
        const auto* from = parts_[part].values<const Value>(output, row.name);
        auto* to = whole_.values<Value>(scratch.data(), row.name);
        for_each_element(part, row.extent, [&](std::size_t own, std::size_t all) { to[all] = change(from[own]); });
      };
      const auto in_whole = [&](int level) {
        return level < 0 ? level : level + static_cast<int>(first_level(parts_[part]));
      };
      if (row.content == Content::real) {
        copy(double{}, std::identity());
      } else if (row.is_integer()) {
        copy(int{}, [&](int value) { return row.content == Content::level_index ? in_whole(value) : value; });
      } else {
        copy(SchemeStatus{}, [&](SchemeStatus status) {
          status.level = in_whole(status.level);
          return status;
        });
      }
    }
  }
  return scratch.data();
}

}  // namespace geokos::driver
