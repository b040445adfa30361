// Radiances and their derivatives.

#include "geokos/rtm.hpp"

#include <deque>
#include <iostream>
#include <utility>

#include "call.hpp"
#include "geokos/io/files.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::c {
namespace {

using rtm::Axis;

enum class Product : std::uint8_t { forward, jacobian, tangent_linear, adjoint };
constexpr std::array<std::string_view, 4> product_names{"rtm_forward", "rtm_jacobian", "rtm_tangent_linear",
                                                        "rtm_adjoint"};

constexpr rtm::ArrayInfo profile_status{"status", "1", "why the profile failed, if it did"};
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

int rank_of(const rtm::ArrayInfo& info) { return 3 - static_cast<int>(std::ranges::count(info.axes, Axis::none)); }

rtm::Coefficients read_coefficients(Arguments& arguments) {
  const auto instrument = arguments.choice("instrument", rtm::instrument_names);
  const auto path = arguments.text("coefficients");
  if (instrument.has_value() == path.has_value())
    fail(path ? "both instrument and coefficients are given" : "no instrument is given",
         "; expected instrument (amsua, mhs or atms) or coefficients (a file)");
  if (instrument) return rtm::built_in_coefficients(rtm::instrument_names.at(*instrument));
  const std::string origin(*path);
  if (arguments.accept_prefix("/COEF/")) {
    Arguments stored = arguments;
    std::deque<std::string> names;
    const auto read = [&](const std::string& name) -> std::optional<rtm::StoredArray> {
      const Argument* found = stored.find(names.emplace_back(name));
      if (found == nullptr) return std::nullopt;
      const Region array = Region::of(*found);
      const auto* extents = array.shape.extents.data();
      return rtm::StoredArray{{extents, extents + array.shape.rank}, gather<double>(array, Order::last_axis)};
    };
    return rtm::coefficients_from_arrays(read, origin);
  }
  if (io::is_hdf5_or_netcdf(origin))
    fail(origin, " is an HDF5 file; expected the ASCII form, or its datasets as arguments named /COEF/...");
  return rtm::parse_coefficients(io::read_text(origin, SIZE_MAX), origin);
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

rtm::Options read_rtm_options(Arguments& arguments, const Launch& launch, const rtm::Coefficients& coefficients) {
  rtm::Options options{.level_order = read_level_order(arguments).value_or(LevelOrder::top_first),
                       .single_precision = wants_single_precision(arguments),
                       .launch = launch};
  for (const auto& [name, member] : rtm::switch_keys)
    options.switches.*member = arguments.flag(name).value_or(options.switches.*member);
  options.channels = read_channels(arguments, coefficients);
  return options;
}

template <class Exec>
struct Instrument final : Plan {
  Instrument(const Exec& exec, const rtm::Coefficients& coefficients, const rtm::Options& options)
      : plan(exec, coefficients, options),
        layers(coefficients.layers()),
        channels(coefficients.channels),
        could_be_numbers(rtm::could_be_numbers(coefficients, options.channels)) {}

  rtm::Plan<Exec> plan;
  std::size_t layers;
  std::vector<rtm::Channel> channels;
  bool could_be_numbers;
};

template <class Exec>
void make_instrument(Call<Exec>& call) {
  const rtm::Coefficients coefficients = read_coefficients(call.arguments);
  const rtm::Options options = read_rtm_options(call.arguments, call.session.launch, coefficients);
  call.arguments.refuse_unknown();
  call.job.made = std::make_unique<Instrument<Exec>>(call.exec, coefficients, options);
}

template <class Exec>
void list_channels(Call<Exec>& call) {
  const auto& instrument = call.template plan<Instrument<Exec>>("rtm");
  const std::vector<std::size_t>& chosen = instrument.plan.channels();
  const auto take = [&](std::string_view name, int type, const Shape& shape) {
    return call.operands.output({name, type, Fit::host, Presence::optional}, shape);
  };
  const auto count = as_strided<int>(take("count", GEOKOS_INT32, {}));
  const auto positions = as_strided<int>(take("channel", GEOKOS_INT32, {chosen.size()}));
  const auto numbers = as_strided<int>(take("channel_number", GEOKOS_INT32, {chosen.size()}));
  const auto could_be_numbers = as_strided<int>(take("could_be_number", GEOKOS_INT32, {chosen.size()}));
  const auto wavenumbers = as_strided<double>(take("wavenumber", GEOKOS_FLOAT64, {chosen.size()}));
  call.arguments.refuse_unknown();
  if (count) count(0) = static_cast<int>(chosen.size());
  for (std::size_t n = 0; n < chosen.size(); ++n) {
    if (positions) positions(n) = static_cast<int>(chosen[n]) + 1;
    if (numbers) numbers(n) = instrument.channels[chosen[n]].number;
    if (could_be_numbers) could_be_numbers(n) = instrument.could_be_numbers ? 1 : 0;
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
        call.operands.input({info.name, GEOKOS_FLOAT64, Fit::strided, presence}, Shape::of_rank(rank_of(info)));
    if (array && array->shape.rank == rank_of(info) && profiles == 1) profiles = array->shape.extents[0];
    if (array && info.name == "pressure" && array->shape.rank > 0)
      levels = array->shape.extents.at(array->shape.rank - 1);
    return as_array<const double, Exec>(array);
  }

  std::optional<Region> output(const rtm::ArrayInfo& info, int type = GEOKOS_FLOAT64,
                               Presence presence = Presence::optional) {
    const std::array<std::size_t, 5> sizes{1, levels, instrument.plan.channels().size(), instrument.layers,
                                           instrument.plan.predictor_count()};
    const auto size = [&](int axis) { return sizes.at(static_cast<std::size_t>(info.axes.at(axis))); };
    return call.operands.output({info.name, type, Fit::strided, presence},
                                Shape::of_rank(rank_of(info), {profiles, size(0), size(1)}), Order::last_axis);
  }
};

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
    nth(batch.profiles, n) = binder.input(
        rtm::input_infos.at(n), is_optional(static_cast<rtm::Input>(n)) ? Presence::optional : Presence::required);
  for (std::size_t n = 0; Wanted == Product::tangent_linear && n < rtm::variable_count; ++n)
    nth(increments, n) = binder.input(variable_info(Wanted, n), Presence::optional);
  if (Wanted == Product::adjoint) weights = binder.input(channel_weights, Presence::required);

  Workspace<Exec>& workspace =
      call.session.workspace(plan.workspace_bytes(binder.profiles, binder.levels, Wanted != Product::forward) +
                             footprint<rtm::Status>(binder.profiles));
  typename Workspace<Exec>::Frame frame(workspace);
  const auto statuses = frame.template take<rtm::Status*>("the status", binder.profiles);
  batch.status = statuses;
  for (std::size_t n = 0; n < rtm::result_count; ++n)
    nth(batch.results, n) = as_array<double, Exec>(binder.output(rtm::result_infos.at(n)));
  for (std::size_t n = 0; (Wanted == Product::jacobian || Wanted == Product::adjoint) && n < rtm::variable_count; ++n)
    nth(derivatives, n) = as_array<double, Exec>(binder.output(variable_info(Wanted, n)));
  if (Wanted == Product::tangent_linear)
    change = as_array<double, Exec>(binder.output(channel_change, GEOKOS_FLOAT64, Presence::required));
  ExportProfiles exported{statuses.data(), as_strided<int>(binder.output(profile_status, GEOKOS_INT32))};
  for (std::size_t n = 0; n < rtm::flag_infos.size(); ++n)
    exported.flags[n] = as_strided<int>(binder.output({rtm::flag_infos.at(n).name, "", ""}, GEOKOS_INT32));
  call.arguments.refuse_unknown();

  if (Wanted == Product::forward) plan.forward(call.exec, batch, workspace);
  if (Wanted == Product::jacobian) plan.jacobian(call.exec, batch, derivatives, workspace);
  if (Wanted == Product::tangent_linear) plan.tangent_linear(call.exec, batch, increments, change, workspace);
  if (Wanted == Product::adjoint) plan.adjoint(call.exec, batch, weights, derivatives, workspace);
  call.each("geokos::c::export_profiles", binder.profiles, exported);
  call.report(
      std::span<const rtm::Status>(statuses.data(), statuses.size()), "profiles",
      [](const rtm::Status& status) { return status.fault != rtm::Fault::none; },
      [&](rtm::Status status, std::size_t profile) {
        if (status.index >= 0) status.index += call.index_base;
        return rtm::describe(status, profile);
      });
}

std::string product_catalogue(Product product) {
  constexpr std::array axis_names{"", " level", " channel", " coefficient_layer", " predictor"};
  std::string text;
  const auto add = [&](const rtm::ArrayInfo& info, bool is_input, bool is_required = false) {
    const auto axis = [&](int n) { return axis_names.at(static_cast<std::size_t>(info.axes.at(n))); };
    text += catalogue_line(
        product_names.at(static_cast<std::size_t>(product)),
        {info.name, info.units, info.long_name, {}, is_required ? Presence::required : Presence::optional}, is_input,
        concat("profile", axis(0), axis(1)));
  };
  for (std::size_t n = 0; n < rtm::input_count; ++n)
    add(rtm::input_infos.at(n), true, !is_optional(static_cast<rtm::Input>(n)));
  for (const rtm::ArrayInfo& info : rtm::result_infos) add(info, false);
  for (std::size_t n = 0; product != Product::forward && n < rtm::variable_count; ++n)
    add(variable_info(product, n), product == Product::tangent_linear);
  if (product == Product::tangent_linear) add(channel_change, false, true);
  if (product == Product::adjoint) add(channel_weights, true, true);
  add(profile_status, false);
  for (const rtm::FlagInfo& flag : rtm::flag_infos)
    add({flag.name, "1", concat("1 if the profile is ", flag.meaning)}, false);
  return text;
}

}  // namespace

template <class Exec>
Operations<Exec> rtm_operations() {
  constexpr auto takes_plan = Operation<Exec>::takes_plan;
  return {{"rtm", make_instrument<Exec>, Operation<Exec>::makes_plan},
          {"rtm_channels", list_channels<Exec>, takes_plan},
          {product_names[0], run_rtm<Product::forward, Exec>, takes_plan},
          {product_names[1], run_rtm<Product::jacobian, Exec>, takes_plan},
          {product_names[2], run_rtm<Product::tangent_linear, Exec>, takes_plan},
          {product_names[3], run_rtm<Product::adjoint, Exec>, takes_plan}};
}

std::string rtm_catalogue() {
  return product_catalogue(Product::forward) + product_catalogue(Product::jacobian) +
         product_catalogue(Product::tangent_linear) + product_catalogue(Product::adjoint);
}

#define GEOKOS_INSTANTIATE_RTM_OPERATIONS(Exec) template Operations<Exec> rtm_operations();
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_RTM_OPERATIONS)

}  // namespace geokos::c
