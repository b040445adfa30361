// The caller's arrays, checked and turned into Arrays.

#include <utility>

#include "arrays.hpp"
#include "host_arrays.hpp"

namespace geokos::rtm {
namespace {

struct Checker {
  std::string_view caller;
  const Expectations& plan;
  const Arrays& call;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail("geokos::rtm::Plan::", caller, ": ", parts...);
  }

  /// Inputs may be shared; results may not.
  template <class Value>
  [[nodiscard]] Strided<Value> take(std::string_view prefix, const ArrayInfo& info, Layout layout,
                                    bool is_required) const {
    constexpr bool may_share = std::is_const_v<Value>;
    if (layout.rank == 0 && !is_required) return {};
    if (layout.rank == 0 || (layout.data == nullptr && call.profiles > 0)) {
      if (!is_required && layout.extents[0] == 0) return {};  // an empty View
      refuse(prefix, info.name, " is missing");
    }
    if (layout.rank > 3) refuse(prefix, info.name, " has ", layout.rank, " axes; expected ", info.rank());
    const int rank = info.rank();
    const Extents expected{call.profiles, extent(info.axes[0]), extent(info.axes[1])};
    const Layout given = layout;
    const bool may_lack_profiles =
        info.name.ends_with("pressure") || info.name == "emissivity" || info.name == "observation_error";
    if (may_share && rank == 2 && layout.rank == 1 && may_lack_profiles)
      layout = {layout.data, 2, {1, layout.extents[0]}, {0, layout.strides[0]}};
    Strided<Value> array{static_cast<Value*>(const_cast<void*>(layout.data))};
    for (int axis = 0; axis < rank; ++axis) {
      const std::size_t found = layout.extents.at(axis);
      if (layout.rank != rank || (found != expected.at(axis) && !(may_share && found == 1)))
        refuse(prefix, info.name, " has extents ", format_extents(std::span(given.extents.data(), given.rank)),
               "; expected ", format_extents(std::span(expected.data(), rank)));
      array.strides[axis] = found == 1 ? 0 : layout.strides.at(axis);
      const bool is_vertical =
          axis > 0 && (info.axes.at(axis - 1) == Axis::level || info.axes.at(axis - 1) == Axis::interface);
      if (!is_vertical || !call.levels_are_flipped || call.profiles == 0) continue;
      array.data += static_cast<std::ptrdiff_t>(expected.at(axis) - 1) * array.strides[axis];
      array.strides[axis] *= -1;
    }
    return array;
  }

  [[nodiscard]] int extent_of(Axis axis) const {
    return std::array{1, call.levels, plan.channels, plan.layers, plan.predictors, call.levels + 1}.at(
        static_cast<std::size_t>(axis));
  }
  [[nodiscard]] std::size_t extent(Axis axis) const { return extent_of(axis); }
};

void take_inputs(const Checker& checker, const Arguments& arguments, Arrays& call) {
  const Expectations& plan = checker.plan;
  for (std::size_t n = 0; n < input_count; ++n) {
    const auto array =
        checker.take<const double>("", input_infos.at(n), arguments.inputs.at(n), plan.uses.at(n) == Use::required);
    if (plan.uses.at(n) != Use::none && plan.matters.at(n)) call.inputs[n] = array;
  }
  if (call.profiles == 0) return;
  if (auto& surface = call.inputs[static_cast<std::size_t>(Input::surface_pressure)]; !surface) {
    const auto& interfaces = call[Input::interface_pressure];
    if (!interfaces) checker.refuse("surface_pressure is missing");
    surface = {interfaces.data + call.levels * interfaces.strides[1], {interfaces.strides[0]}};
  }
  if (!call[Input::cloud_top_pressure] != !call[Input::effective_cloud_fraction])
    checker.refuse("only one of cloud_top_pressure and effective_cloud_fraction is given; expected both or neither");
}

void take_results(const Checker& checker, const Arguments& arguments, Arrays& call) {
  const bool is_crtms = checker.plan.is_crtms;
  for (std::size_t n = 0; n < result_count; ++n) {
    const ArrayInfo& info = result_infos.at(n);
    if (const auto why = why_no_result(is_crtms, n); !why.empty() && arguments.results.at(n).data != nullptr)
      checker.refuse(info.name, " is asked for, but ", why);
    call.results[n] = checker.take<double>("", is_crtms ? on_interfaces(info) : info, arguments.results.at(n), false);
  }
  if (call[Result::departure] && !call[Input::observed_brightness_temperature] && call.profiles > 0)
    checker.refuse("departure is asked for, but observed_brightness_temperature is missing");
}

}  // namespace

void check_levels(std::size_t levels) {
  if (levels < 2 || levels > 100'000) fail("geokos::rtm: the pressure has ", levels, " levels; expected 2 to 100000");
}

CheckedArrays take_arrays(std::string_view caller, const Expectations& expected, const Arguments& arguments) {
  const Layout& pressure = arguments.inputs[static_cast<std::size_t>(Input::pressure)];
  const std::size_t levels = pressure.rank == 0 ? 0 : pressure.extents.at(pressure.rank - 1);
  check_levels(levels);
  CheckedArrays checked{{arguments.product, arguments.status.extents[0], static_cast<int>(levels), expected.channels,
                         expected.order == LevelOrder::ground_first, expected.surface}};
  Arrays& call = checked.arrays;
  const Checker checker{caller, expected, call};
  call.status = checker.take<Status>("", {"status", "", ""}, arguments.status, true);
  take_inputs(checker, arguments, call);
  take_results(checker, arguments, call);
  for (std::size_t n = 0; n < variable_count; ++n) {
    ArrayInfo info = input_infos.at(n);
    if (call.product == Product::jacobian)
      info.axes = {Axis::channel, info.axes[0] == Axis::level ? Axis::level : Axis::none};
    if (call.product == Product::tangent_linear) {
      const auto array = checker.take<const double>("the increment of ", info, arguments.variables.at(n), false);
      if (call.inputs[n]) call.increments[n] = array;
    } else if (const auto array = checker.take<double>("the derivative by ", info, arguments.variables.at(n), false);
               call.inputs[n]) {
      call.derivatives[n] = array;
    } else {
      checked.idle.at(n) = {array, checker.extent_of(info.axes[0]), checker.extent_of(info.axes[1])};
    }
  }
  if (call.product == Product::tangent_linear)
    call.change = checker.take<double>("", {"change", "", "", {Axis::channel}}, arguments.of_channels, true);
  if (call.product == Product::adjoint)
    call.weights = checker.take<const double>("", {"weights", "", "", {Axis::channel}}, arguments.of_channels, true);
  return checked;
}

Strided<double> take_result(std::string_view caller, const Expectations& expected, const Arrays& arrays,
                            const ArrayInfo& info, const Layout& layout) {
  return Checker{caller, expected, arrays}.take<double>("", info, layout, false);
}

}  // namespace geokos::rtm
