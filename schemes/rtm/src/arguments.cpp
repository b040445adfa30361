// The caller's arrays, checked and turned into a Call.

#include "call.hpp"
#include "host_arrays.hpp"

namespace geokos::rtm {
namespace {

constexpr std::array<std::string_view, 4> callers{"forward", "jacobian", "tangent_linear", "adjoint"};

struct Checker {
  const Call& call;

  /// Inputs may be shared; results may not.
  template <class Value>
  [[nodiscard]] Strided<Value> take(std::string_view prefix, const ArrayInfo& info, Layout layout,
                                    bool is_required) const {
    constexpr bool may_share = std::is_const_v<Value>;
    const auto refuse = [&](const auto&... parts) {
      fail("geokos::rtm::Plan::", callers.at(static_cast<std::size_t>(call.product)), ": ", prefix, info.name,
           parts...);
    };
    if (layout.rank == 0 && !is_required) return {};
    if (layout.rank == 0 || (layout.data == nullptr && call.profiles > 0)) {
      if (!is_required && layout.extents[0] == 0) return {};  // an empty View
      refuse(" is missing");
    }
    if (layout.rank > 3) refuse(" has ", layout.rank, " axes; expected ", info.rank());
    const int rank = info.rank();
    const Extents expected{call.profiles, extent(info.axes[0]), extent(info.axes[1])};
    const Layout given = layout;
    if (may_share && rank == 2 && layout.rank == 1 && (info.name == "pressure" || info.name == "emissivity"))
      layout = {layout.data, 2, {1, layout.extents[0]}, {0, layout.strides[0]}};
    Strided<Value> array{static_cast<Value*>(const_cast<void*>(layout.data))};
    for (int axis = 0; axis < rank; ++axis) {
      const std::size_t found = layout.extents.at(axis);
      if (layout.rank != rank || (found != expected.at(axis) && !(may_share && found == 1)))
        refuse(" has extents ", format_extents(std::span(given.extents.data(), given.rank)), "; expected ",
               format_extents(std::span(expected.data(), rank)));
      array.strides[axis] = found == 1 ? 0 : layout.strides.at(axis);
      if (axis == 0 || info.axes.at(axis - 1) != Axis::level || !call.levels_are_flipped || call.profiles == 0)
        continue;
      array.data += (call.levels - 1) * array.strides[axis];
      array.strides[axis] *= -1;
    }
    return array;
  }

  [[nodiscard]] std::size_t extent(Axis axis) const {
    const std::array extents{1, call.levels, call.model.channels, call.model.layers(), call.model.columns};
    return extents.at(static_cast<std::size_t>(axis));
  }
};

}  // namespace

void check_levels(std::size_t levels) {
  if (levels < 2 || levels > 100'000) fail("geokos::rtm: the pressure has ", levels, " levels; expected 2 to 100000");
}

Call make_call(const Model& model, LevelOrder order, const Arguments& arguments) {
  const Layout& pressure = arguments.inputs[static_cast<std::size_t>(Input::pressure)];
  const std::size_t levels = pressure.rank == 0 ? 0 : pressure.extents.at(pressure.rank - 1);
  check_levels(levels);
  Call call{model, arguments.product, arguments.status.extents[0], static_cast<int>(levels),
            order == LevelOrder::ground_first};
  const Checker checker{call};
  call.status = checker.take<Status>("", {"status", "", ""}, arguments.status, true);
  for (std::size_t n = 0; n < input_count; ++n)
    call.inputs[n] =
        checker.take<const double>("", input_infos.at(n), arguments.inputs.at(n), !is_optional(static_cast<Input>(n)));
  for (std::size_t n = 0; n < result_count; ++n)
    call.results[n] = checker.take<double>("", result_infos.at(n), arguments.results.at(n), false);
  for (std::size_t n = 0; n < variable_count; ++n) {
    ArrayInfo info = input_infos.at(n);
    if (call.product == Product::jacobian)
      info.axes = {Axis::channel, info.axes[0] == Axis::level ? Axis::level : Axis::none};
    if (call.product == Product::tangent_linear) {
      call.increments[n] = checker.take<const double>("the increment of ", info, arguments.variables.at(n), false);
    } else {
      call.derivatives[n] = checker.take<double>("the derivative by ", info, arguments.variables.at(n), false);
    }
  }
  if (call.product == Product::tangent_linear)
    call.change = checker.take<double>("", {"change", "", "", {Axis::channel}}, arguments.of_channels, true);
  if (call.product == Product::adjoint)
    call.weights = checker.take<const double>("", {"weights", "", "", {Axis::channel}}, arguments.of_channels, true);
  return call;
}

}  // namespace geokos::rtm
