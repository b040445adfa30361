#include "operation_settings.hpp"

#include <algorithm>

#include "geokos/c/region.hpp"

namespace geokos::c {
namespace {

/// One column, or the first of many whose pressures run steadily to a plausible ground; empty if there is none.
std::vector<double> reference_column(const Argument& argument) {
  Region all = Region::of(argument);
  if (all.shape.rank == 1)
    all = {all.name, all.type, all.data, {1, all.shape.extents[0]}, {0, all.strides[0]}, all.on_device};
  all.require_rank(2);
  if (all.on_device) fail(all.name, " is on the device; expected host memory, or level_order and top_active_level");
  Region column{all.name, all.type, all.data, {all.shape.extents[1]}, {all.strides[1]}};
  for (std::size_t n = 0; n < all.shape.extents[0] && column.shape.count() > 1; ++n) {
    column.data =
        static_cast<std::byte*>(all.data) + static_cast<std::ptrdiff_t>(n * all.element_bytes()) * all.strides[0];
    std::vector<double> pressures = gather<double>(column);
    const bool rises = pressures.front() < pressures.back();
    const auto turns = [&](double a, double b) { return !(rises ? a < b : a > b); };
    const double ground = std::max(pressures.front(), pressures.back());
    if (std::ranges::adjacent_find(pressures, turns) == pressures.end() && ground >= 20'000 && ground <= 200'000)
      return pressures;
  }
  if (argument.rank == 1 || all.shape.count() > 0)
    fail(
        "no column of the interface pressures runs steadily to a ground at 20,000 to 200,000 Pa; expected Pa, or else "
        "level_order and top_active_level");
  return {};
}

}  // namespace

zm::Params read_zm_params(Arguments& arguments) {
  zm::Params params = zm::Params::preset(zm::preset_names.at(arguments.choice("preset", zm::preset_names).value_or(1)));
  if (!arguments.number("time_step")) fail("time_step is missing; expected the host's step in seconds");
  const std::optional<LevelOrder> order = read_level_order(arguments);
  const Argument* reference = arguments.find("reference_interface_pressure");
  if (reference != nullptr && !(order && arguments.number("top_active_level"))) {
    const std::vector<double> pressures = reference_column(*reference);
    params.top_active_level = zm::top_active_level_for(pressures);
    if (!pressures.empty() && pressures.front() > pressures.back()) params.level_order = LevelOrder::ground_first;
  }
  if (order) params.level_order = *order;
  params.single_precision = wants_single_precision(arguments);

  read_keys(arguments, params);
  Constants::for_each(params.constants,
                      [&](std::string_view name, double& value) { value = arguments.number(name).value_or(value); });
  return params;
}

}  // namespace geokos::c
