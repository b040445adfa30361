// A GRIB file as a Source: decodes the fields under each box that is read.

#include <algorithm>
#include <cmath>

#include "geokos/core/error.hpp"
#include "geokos/io/calendar.hpp"
#include "geokos/io/grib.hpp"
#include "geokos/io/memory.hpp"
#include "grib_file.hpp"
#include "grib_layout.hpp"

namespace geokos::io {
namespace {

/// Of the fields under a box, in C order.
std::vector<GribPosition> positions_under(const GribArray& array, const Box& box) {
  std::vector<GribPosition> positions{array.parameter.fields.begin()->first};
  for (std::size_t axis = 0; axis < array.outer_axes.size(); ++axis) {
    const auto& [coordinate, values] = array.outer_axes[axis];
    std::vector<GribPosition> finer;
    for (GribPosition position : positions) {
      for (std::size_t i = 0; i < box.count[axis]; ++i) {
        position.*coordinate = values.at(box.start[axis] + i);
        finer.push_back(position);
      }
    }
    positions = std::move(finer);
  }
  return positions;
}

/// Copies the part of one field that lies under the box, and returns the end of the copy.
double* copy_under_box(const std::vector<double>& field, const GribGrid& grid, const Box& box, double* values) {
  if (grid.kind != GribGrid::Kind::regular) return std::copy_n(&field[box.start.back()], box.count.back(), values);
  const std::size_t rows = box.start.size() - 2;
  for (std::size_t row = box.start[rows]; row < box.start[rows] + box.count[rows]; ++row)
    values = std::copy_n(&field[row * grid.longitudes.size() + box.start.back()], box.count.back(), values);
  return values;
}

class GribSource final : public Source {
 public:
  GribSource(const std::filesystem::path& path, GribIndex index)
      : origin_(path.string()),
        path_(std::filesystem::absolute(path)),
        fields_in_message_(std::move(index.fields_in_message)),
        layout_(lay_out_grib(std::move(index.parameters))) {}

  [[nodiscard]] const std::string& origin() const override { return origin_; }
  [[nodiscard]] const Header& header() const override { return layout_.header; }

  void read(const Variable& variable, const Box& box, double* values) const override {
    const auto array = layout_.arrays.find(variable.name);
    if (array == layout_.arrays.end()) {
      layout_.coordinates.read(variable, box, values);
      return;
    }
    const GribParameter& parameter = array->second.parameter;
    if (!parameter.fault.empty()) fail(origin_, ": ", variable.name, " ", parameter.fault);
    if (element_count(box.count) == 0) return;
    const std::vector<GribPosition> positions = positions_under(array->second, box);

    // The next batch of columns mostly lies in the same fields, and would decode them again.
    const std::scoped_lock lock(mutex_);
    auto& kept = kept_[variable.name];
    std::erase_if(kept, [&](const auto& entry) { return !std::ranges::binary_search(positions, entry.first); });
    const std::size_t under_box = positions.size() * parameter.grid->size;
    const bool keeps = kept.size() == positions.size() || (element_count(box.count) < under_box &&
                                                           2 * sizeof(double) * under_box < available_memory_bytes());
    for (const GribPosition& position : positions) {
      if (!kept.contains(position))
        kept.emplace(position, naming(origin_ + ": " + variable.name, [&] { return decode(parameter, position); }));
      values = copy_under_box(kept.at(position), *parameter.grid, box, values);
      if (!keeps) kept.erase(position);
    }
  }

 private:
  [[nodiscard]] std::vector<double> decode(const GribParameter& parameter, const GribPosition& position) const {
    const auto place = [&] { return concat("level ", position.level, " at ", format_time(position.time, "standard")); };
    const auto [first, end] = parameter.fields.equal_range(position);
    if (first == end) fail("no message holds ", place(), "; expected each of its levels at each of its times");
    std::vector<double> values = decode(first->second);
    if (values.size() != parameter.grid->size)
      fail(place(), " has ", values.size(), " values; expected the grid's ", parameter.grid->size);
    const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    for (auto twin = std::next(first); twin != end; ++twin) {
      if (!std::ranges::equal(values, decode(twin->second), is_same))
        fail("messages with different values hold ", place(),
             "; expected one, so choose a forecast with grib_copy -w dataDate=DATE,dataTime=TIME");
    }
    return values;
  }

  /// ecCodes expects all fields of a message to be taken.
  [[nodiscard]] std::vector<double> decode(const GribAddress& address) const {
    GribFile file(path_, address.offset);
    std::vector<GribField> fields;
    while (fields.size() < fields_in_message_.at(address.offset)) {
      std::optional<GribField> field = file.next();
      if (!field) fail("the file has changed since it was opened");
      fields.push_back(std::move(*field));
    }
    return fields[address.field].values();
  }

  std::string origin_;
  std::filesystem::path path_;
  std::map<long, std::size_t> fields_in_message_;
  GribLayout layout_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::map<GribPosition, std::vector<double>>> kept_;  ///< under each variable's last box
};

}  // namespace

std::unique_ptr<Source> open_grib(const std::filesystem::path& path) {
  return std::make_unique<GribSource>(path, naming(path.string(), [&] { return index_grib(path); }));
}

}  // namespace geokos::io
