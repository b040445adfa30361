#include "earlier_result.hpp"

#include <numbers>

namespace geokos::driver {
namespace {

std::vector<double> values_of(const io::Source& result, const std::string& name) {
  return result.read_all(io::require_input(result, name, name));
}

bool has_grid_of(const io::Source& result, const io::WindowHeader& run) {
  const transport::Globe globe = globe_of(run);
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); };
  const double first_longitude = transport::longitude_of(globe.point_in(0, 0.5, 0.5)) * 180 / std::numbers::pi;
  return std::ranges::equal(values_of(result, "cell_area"), globe.areas(), is_near) &&
         std::abs(std::remainder(values_of(result, "longitude").at(0) - first_longitude, 360)) < 1e-6 &&
         values_of(result, "hybrid_a") == run.hybrid_a && values_of(result, "hybrid_b") == run.hybrid_b;
}

}  // namespace

std::optional<EarlierResult> EarlierResult::open(const TracerSettings& tracer, const io::WindowHeader& run) {
  const FieldSetting& initial = tracer.initial;
  if (initial.files.size() != 1 || (!initial.variable.empty() && initial.variable != "mixing_ratio"))
    return std::nullopt;
  EarlierResult found;
  found.source_ = io::open_source(initial.files[0]);
  const io::Source& result = *found.source_;
  if (result.header().attributes.text("geokos_scheme") != "transport") return std::nullopt;

  const std::string listed = result.header().attributes.text("tracer_names").value_or("");
  const std::vector<std::string_view> names = io::split(listed, ",");
  const std::size_t index = std::ranges::find(names, tracer.name) - names.begin();
  if (index == names.size()) fail(result.origin(), ": its tracers are ", listed, "; expected one named ", tracer.name);
  const bool is_stacked = result.header().find("mixing_ratio") != nullptr;
  found.variable_ = result.header().find(is_stacked ? "mixing_ratio" : "mixing_ratio_" + tracer.name);
  if (found.variable_ == nullptr) fail(result.origin(), ": it has no mixing_ratio; expected that in its output.fields");

  if (found.variable_->attributes.contains("cell_methods"))
    fail(result.origin(), ": it holds means over time; expected snapshots, or input.restart");
  found.to_ratio_ = to_ratio_of(tracer)(*found.variable_);
  found.level_axis_ = is_stacked ? 2 : 1;

  const std::vector<double> times = values_of(result, "time");
  io::Box& box = found.box_ = {io::Shape(found.variable_->dimensions.size()), found.variable_->shape()};
  if (box.count.size() >= 3 && !times.empty() && times.size() == box.count[0]) {
    box.start[0] = std::find(times.begin() + (times.size() > 1 ? 1 : 0), times.end() - 1, run.start) - times.begin();
    box.start[1] = is_stacked ? index : 0;
    std::fill_n(box.count.begin(), is_stacked ? 2 : 1, 1);
  }
  if (!has_grid_of(result, run) || io::element_count(box.count) != run.cells() * run.levels() ||
      box.count.size() <= found.level_axis_ || box.count[found.level_axis_] != run.levels())
    fail(result.origin(), ": its grid or levels are not the run's, ", globe_of(run).name(), " x ", run.levels(),
         "; expected the same, or a file that has been remapped to latitudes and longitudes");
  return found;
}

std::vector<double> EarlierResult::ratios(const Share& share) const {
  io::Box level = box_;
  level.count[level_axis_] = 1;
  std::vector<double> values(share.all_cells), found;
  for (; level.start[level_axis_] < box_.count[level_axis_]; ++level.start[level_axis_]) {
    source_->read(*variable_, level, values.data());
    std::ranges::transform(share.own(values), std::back_inserter(found), to_ratio_);
  }
  return found;
}

}  // namespace geokos::driver
