// Radiances and their derivatives.

#include <iostream>
#include <utility>

#include "geokos/c/call.hpp"
#include "geokos/rtm.hpp"
#include "geokos/rtm/chain_rule.hpp"
#include "operation_coefficients.hpp"

namespace geokos::c {
namespace {

using rtm::Axis;

enum class Product : std::uint8_t { forward, jacobian, tangent_linear, adjoint, retrieval };
constexpr std::array<std::string_view, 5> product_names{"rtm_forward", "rtm_jacobian", "rtm_tangent_linear",
                                                        "rtm_adjoint", "rtm_retrieve"};

constexpr rtm::ArrayInfo channel_change{"change", "K", "change of the brightness temperature", {Axis::channel}};
constexpr rtm::ArrayInfo channel_weights{"weights", "1", "weight of the brightness temperature", {Axis::channel}};

/// What stands for the nth variable in a product.
rtm::ArrayInfo variable_info(Product product, std::size_t n) {
  static const auto texts = [] {
    std::array<std::array<std::string, 2>, rtm::variable_count> all;
    for (std::size_t i = 0; i < all.size(); ++i)
      all.at(i) = {concat("increment_", rtm::input_infos.at(i).name), concat("gradient_", rtm::input_infos.at(i).name)};
    return all;
  }();
  rtm::ArrayInfo info =
      product == Product::tangent_linear ? rtm::input_infos.at(n) : rtm::output_info(rtm::result_count + n);
  if (product == Product::jacobian) return info;
  info.name = texts.at(n).at(product == Product::adjoint ? 1 : 0);
  info.axes = rtm::input_infos.at(n).axes;
  return info;
}

/// Positions from 0; none if the arguments choose none.
std::vector<std::size_t> read_channels(Arguments& arguments, const rtm::Coefficients& coefficients) {
  std::vector<std::size_t> positions;
  for (const std::string_view name : {"channel_numbers", "channel_positions", "channels"}) {
    const Argument* given = arguments.find(name);
    if (given == nullptr) continue;
    if (!positions.empty()) fail(name, " is given beside another list of channels; expected one of them");
    const std::vector<int> whole = gather<int>(Region::of(*given, {1}));
    if (whole.empty()) fail(name, " is empty; expected some of the ", coefficients.channels.size(), " channels");
    positions = (name == "channel_numbers" ? rtm::channels_by_number : rtm::channels_by_position)(
        coefficients, {whole.begin(), whole.end()}, name);
    if (name == "channels" && rtm::could_be_numbers(coefficients, positions)) {
      std::cerr << "geokos: warning: channels holds positions, and so takes the channels numbered "
                << rtm::list_numbers(coefficients, positions) << "; channel_numbers or channel_positions says which\n";
    }
  }
  return positions;
}

template <class Exec>
struct Instrument final : Plan {
  Instrument(const Exec& exec, const rtm::Coefficients& coefficients, const rtm::Options& options)
      : plan(exec, coefficients, options),
        layers(coefficients.layers()),
        channels(coefficients.channels),
        is_crtms(coefficients.crtm != nullptr),
        zeeman_channels(rtm::zeeman_channels(coefficients, plan.channels())),
        could_be_numbers(rtm::could_be_numbers(coefficients, options.channels)) {}

  rtm::Plan<Exec> plan;
  std::size_t layers;
  std::vector<rtm::Channel> channels;
  bool is_crtms;
  std::vector<std::size_t> zeeman_channels;
  bool could_be_numbers;
};

template <class Exec>
void make_instrument(Call<Exec>& call) {
  const rtm::Coefficients coefficients = read_coefficients(call.arguments);
  rtm::Options options{.level_order = read_level_order(call.arguments).value_or(LevelOrder::top_first),
                       .single_precision = wants_single_precision(call.arguments),
                       .launch = call.session.launch};
  read_keys(call.arguments, options.switches);
  for (const rtm::OptionalSwitchKey& key : rtm::optional_switch_keys)
    options.*key.member = call.arguments.flag(key.name);
  options.channels = read_channels(call.arguments, coefficients);
  call.arguments.refuse_unknown();
  call.request.made = std::make_unique<Instrument<Exec>>(call.exec, coefficients, options);
}

template <class Exec>
void list_channels(Call<Exec>& call) {
  const auto& instrument = call.template plan<Instrument<Exec>>("rtm");
  const std::vector<std::size_t>& chosen = instrument.plan.channels();
  const auto count = as_strided<int>(call.host_output("count", GEOKOS_INT32, {}));
  const auto positions = as_strided<int>(call.host_output("channel", GEOKOS_INT32, {chosen.size()}));
  const auto numbers = as_strided<int>(call.host_output("channel_number", GEOKOS_INT32, {chosen.size()}));
  const auto could_be_numbers = as_strided<int>(call.host_output("could_be_number", GEOKOS_INT32, {chosen.size()}));
  const auto wavenumbers = as_strided<double>(call.host_output("wavenumber", GEOKOS_FLOAT64, {chosen.size()}));
  const auto zeeman = as_strided<int>(call.host_output("has_zeeman_splitting", GEOKOS_INT32, {chosen.size()}));
  const auto is_crtms = as_strided<int>(call.host_output("is_crtms", GEOKOS_INT32, {}));
  const auto uses = as_strided<int>(call.host_output("input_use", GEOKOS_INT32, {rtm::input_count}));
  call.arguments.refuse_unknown();
  if (is_crtms) is_crtms(0) = instrument.is_crtms ? 1 : 0;
  for (std::size_t n = 0; uses && n < rtm::input_count; ++n)
    uses(n) = static_cast<int>(instrument.plan.input_uses().at(n));
  if (count) count(0) = static_cast<int>(chosen.size());
  for (std::size_t n = 0; n < chosen.size(); ++n) {
    if (positions) positions(n) = static_cast<int>(chosen[n]) + 1;
    if (numbers) numbers(n) = instrument.channels[chosen[n]].number;
    if (could_be_numbers) could_be_numbers(n) = instrument.could_be_numbers ? 1 : 0;
    if (zeeman) zeeman(n) = std::ranges::count(instrument.zeeman_channels, chosen[n]) > 0 ? 1 : 0;
    if (wavenumbers) wavenumbers(n) = 100 * instrument.channels[chosen[n]].wavenumber;
  }
}

struct ExportProfiles {
  const rtm::Status* statuses;
  Strided<int> code;
  Strided<int> flags[4]{};  ///< in the order of flag_infos

  GEOKOS_INLINE void operator()(std::size_t profile, std::size_t /*row*/) const {
    const rtm::Status& status = statuses[profile];
    const bool values[4]{status.outside_limits, status.beyond_trained_angle, status.low_top,
                         status.surface_below_levels};
    if (code) code(profile) = static_cast<int>(status.fault);
    for (int n = 0; n < 4; ++n) {
      if (flags[n]) flags[n](profile) = values[n] ? 1 : 0;
    }
  }
};

/// Takes a call's arrays: all inputs first, because any of them may be the one that says how many profiles there are.
template <class Exec>
struct RtmBinder {
  Call<Exec>& call;
  const Instrument<Exec>& instrument;
  std::size_t profiles = 1, levels = 0;

  Array<const double, Exec> input(const rtm::ArrayInfo& info, Presence presence) {
    const auto array =
        call.operands.input({info.name, GEOKOS_FLOAT64, Fit::strided, presence}, Shape::of_rank(info.rank()));
    if (array && array->shape.rank == info.rank() && profiles == 1) profiles = array->shape.extents[0];
    if (array && info.name == "pressure" && array->shape.rank > 0)
      levels = array->shape.extents.at(array->shape.rank - 1);
    return as_array<const double, Exec>(array);
  }

  std::optional<Region> output(const rtm::ArrayInfo& info, int type = GEOKOS_FLOAT64,
                               Presence presence = Presence::optional) {
    const std::array<std::size_t, 6> sizes{
        1, levels, instrument.plan.channels().size(), instrument.layers, instrument.plan.predictor_count(), levels + 1};
    const auto size = [&](int axis) { return sizes.at(static_cast<std::size_t>(info.axes.at(axis))); };
    return call.operands.output({info.name, type, Fit::strided, presence},
                                Shape::of_rank(info.rank(), {profiles, size(0), size(1)}), Order::last_axis);
  }
};

template <class Exec>
rtm::BackgroundErrors read_background_errors(Call<Exec>& call) {
  rtm::BackgroundErrors errors;
  read_keys(call.arguments, errors);
  if (const auto covariance = call.operands.input(
          {"background_covariance", GEOKOS_FLOAT64, Fit::host, Presence::optional}, Shape::of_rank(2))) {
    covariance->require_shape({covariance->shape.extents[0], covariance->shape.extents[0]});
    errors.covariance = gather<double>(*covariance, Order::last_axis);
  }
  return errors;
}

template <Product Wanted, class Exec>
void run_rtm(Call<Exec>& call) {
  const auto& instrument = call.template plan<Instrument<Exec>>("rtm");
  const rtm::Plan<Exec>& plan = instrument.plan;
  RtmBinder<Exec> binder{call, instrument};
  typename rtm::Plan<Exec>::Batch batch;
  rtm::Variables<Array<const double, Exec>> increments;
  rtm::Variables<Array<double, Exec>> derivatives;
  Array<const double, Exec> weights;
  Array<double, Exec> change;

  for (std::size_t n = 0; n < rtm::input_count; ++n)
    nth(batch.profiles, n) =
        binder.input(rtm::input_infos.at(n),
                     plan.input_uses().at(n) == rtm::Use::required ? Presence::required : Presence::optional);
  for (std::size_t n = 0; Wanted == Product::tangent_linear && n < rtm::variable_count; ++n)
    nth(increments, n) = binder.input(variable_info(Wanted, n), Presence::optional);
  if (Wanted == Product::adjoint) weights = binder.input(channel_weights, Presence::required);

  const rtm::BackgroundErrors errors =
      Wanted == Product::retrieval ? read_background_errors(call) : rtm::BackgroundErrors();

  const std::size_t bytes = Wanted == Product::retrieval
                                ? plan.retrieval_workspace_bytes(binder.profiles, binder.levels)
                                : plan.workspace_bytes(binder.profiles, binder.levels, Wanted != Product::forward);
  Workspace<Exec>& workspace = call.session.workspace(bytes + footprint<rtm::Status>(binder.profiles));
  typename Workspace<Exec>::Frame frame(workspace);
  const auto statuses = frame.template take<rtm::Status*>("the status", binder.profiles);
  batch.status = statuses;
  for (std::size_t n = 0; n < rtm::result_count; ++n) {
    const rtm::ArrayInfo& info = rtm::result_infos.at(n);
    nth(batch.results, n) =
        as_array<double, Exec>(binder.output(instrument.is_crtms ? rtm::on_interfaces(info) : info));
  }
  rtm::Analysis<Array<double, Exec>> analysis;
  for (std::size_t n = 0; Wanted == Product::retrieval && n < rtm::analysis_count; ++n)
    nth(analysis, n) = as_array<double, Exec>(binder.output(rtm::analysis_infos.at(n)));
  for (std::size_t n = 0; (Wanted == Product::jacobian || Wanted == Product::adjoint) && n < rtm::variable_count; ++n)
    nth(derivatives, n) = as_array<double, Exec>(binder.output(variable_info(Wanted, n)));
  if (Wanted == Product::tangent_linear)
    change = as_array<double, Exec>(binder.output(channel_change, GEOKOS_FLOAT64, Presence::required));
  ExportProfiles exported{statuses.data(), as_strided<int>(binder.output({"status", "", ""}, GEOKOS_INT32))};
  for (std::size_t n = 0; n < rtm::flag_infos.size(); ++n)
    exported.flags[n] = as_strided<int>(binder.output({rtm::flag_infos.at(n).name, "", ""}, GEOKOS_INT32));
  call.arguments.refuse_unknown();

  if (Wanted == Product::forward) plan.forward(call.exec, batch, workspace);
  if (Wanted == Product::jacobian) plan.jacobian(call.exec, batch, derivatives, workspace);
  if (Wanted == Product::tangent_linear) plan.tangent_linear(call.exec, batch, increments, change, workspace);
  if (Wanted == Product::adjoint) plan.adjoint(call.exec, batch, weights, derivatives, workspace);
  if (Wanted == Product::retrieval) plan.retrieve(call.exec, batch, errors, analysis, workspace);
  call.each("geokos::c::export_profiles", binder.profiles, exported);
  call.report(
      std::span<const rtm::Status>(statuses.data(), statuses.size()), "profiles",
      [](const rtm::Status& status) { return status.fault != rtm::Fault::none; },
      [&](rtm::Status status, std::size_t profile) {
        if (status.index >= 0) status.index += call.index_base;
        return rtm::describe(status, profile);
      });
}

/// Adds, in place and on the host, the Jacobians by derived inputs to those by their sources. See rtm::Derivations.
template <class Exec>
void apply_chain_rule(Call<Exec>& call) {
  const Region first = Region::of(call.arguments.require("jacobian_temperature"));
  first.require_rank(3);
  const std::size_t profiles = first.shape.extents[0], channels = first.shape.extents[1],
                    levels = first.shape.extents[2];
  const auto values = [&](std::string_view name, const Shape& shape, Presence presence) {
    const auto array = call.operands.input({name, GEOKOS_FLOAT64, Fit::host, presence}, shape);
    if (array) array->require_shape(shape);
    return array ? gather<double>(*array, Order::last_axis) : std::vector<double>();
  };
  const std::vector<double> above_ground = values("levels_above_ground", {profiles}, Presence::required),
                            slopes = values("humidity_per_kelvin", {profiles, levels}, Presence::optional),
                            shares = values("skin_share_of_air", {profiles}, Presence::optional);
  if (!std::ranges::all_of(above_ground,
                           [&](double count) { return count >= 0 && count <= static_cast<double>(levels); }))
    fail("levels_above_ground is out of range; expected 0 to ", levels);
  const auto flag = [&](std::string_view name) { return call.arguments.flag(name).value_or(false); };
  const rtm::Derivations derived{levels,
                                 read_level_order(call.arguments).value_or(LevelOrder::top_first),
                                 above_ground,
                                 flag("skin_is_surface_air"),
                                 flag("surface_air_is_lowest_level"),
                                 flag("surface_humidity_is_lowest_level"),
                                 slopes,
                                 shares};
  rtm::Variables<double*> jacobians;
  for (std::size_t n = 0; n < rtm::variable_count; ++n) {
    const rtm::ArrayInfo& info = rtm::output_info(rtm::result_count + n);
    if (call.arguments.find(info.name) == nullptr) continue;
    const Shape shape = info.rank() == 3 ? first.shape : Shape{profiles, channels};
    const Region array = call.operands.update({info.name, GEOKOS_FLOAT64, Fit::host}, shape);
    const Region dense = Region::dense("", GEOKOS_FLOAT64, nullptr, shape, Order::last_axis);
    for (int axis = 0; axis < shape.rank; ++axis) {
      if (shape.extents.at(axis) > 1 && array.strides.at(axis) != dense.strides.at(axis))
        fail(info.name, " has other strides than those of C order");
    }
    nth(jacobians, n) = static_cast<double*>(array.data);
  }
  call.arguments.refuse_unknown();
  rtm::apply_chain_rule(derived, channels, jacobians);
}

template <Product Wanted>
Operation product_operation() {
  std::vector<FieldInfo> rows = rtm::field_table(rtm::result_count), own;
  if (Wanted == Product::retrieval) own = rtm::retrieval_table();
  for (std::size_t n = 0; Wanted != Product::forward && Wanted != Product::retrieval && n < rtm::variable_count; ++n)
    own.push_back(row_of(variable_info(Wanted, n), Wanted == Product::tangent_linear ? Role::input : Role::output));
  if (Wanted == Product::tangent_linear) own.push_back(row_of(channel_change, Role::output, Presence::required));
  if (Wanted == Product::adjoint) own.push_back(row_of(channel_weights, Role::input, Presence::required));
  rows.insert(rows.begin() + rtm::input_count + rtm::result_count, own.begin(), own.end());
  return {product_names.at(static_cast<std::size_t>(Wanted)), GEOKOS_ON_ANY_BACKEND(run_rtm<Wanted>),
          Operation::takes_plan, rows};
}

}  // namespace

Operations rtm_operations() {
  return {{"rtm", GEOKOS_ON_ANY_BACKEND(make_instrument), Operation::makes_plan},
          {"rtm_channels", GEOKOS_ON_ANY_BACKEND(list_channels), Operation::takes_plan},
          {"rtm_chain_rule", GEOKOS_ON_ANY_BACKEND(apply_chain_rule)},
          product_operation<Product::forward>(),
          product_operation<Product::jacobian>(),
          product_operation<Product::tangent_linear>(),
          product_operation<Product::adjoint>(),
          product_operation<Product::retrieval>()};
}

}  // namespace geokos::c
