// Tracer transport, a window at a time.

#include <numbers>
#include <numeric>

#include "geokos/c/call.hpp"
#include "geokos/core/constants.hpp"
#include "geokos/transport/balance.hpp"
#include "geokos/transport/convection.hpp"

namespace geokos::c {
namespace {

transport::Globe read_globe(Arguments& arguments) {
  using transport::Globe;
  const auto kind = arguments.choice("grid", Globe::kind_names);
  const auto resolution = arguments.integer("resolution", 2, Globe::most_cells_along);
  if (!kind || !resolution) fail(kind ? "resolution" : "grid", " is missing");
  Globe globe = Globe::of(static_cast<Globe::Kind>(*kind), *resolution);
  globe.radius = arguments.number("radius").value_or(globe.radius);
  if (globe.kind != Globe::Kind::latlon) return globe;
  globe.nx = arguments.integer("longitudes", 4, 2 * Globe::most_cells_along).value_or(globe.nx);
  globe.west = arguments.number("west").value_or(0);
  return globe;
}

template <class Exec>
struct TransportPlan : Plan {
  transport::Globe globe;
  std::size_t levels = 0;
  LevelOrder order{};

  void require_top_first(std::string_view what) const {
    if (order != LevelOrder::top_first)
      fail("the plan's level_order is 'ground_first'; expected 'top_first' for ", what);
  }
  virtual void advance(Call<Exec>& call) const = 0;
  virtual void advance_back(Call<Exec>& call) const = 0;
};

template <class Exec, class Real>
class TransportIn final : public TransportPlan<Exec> {
 public:
  TransportIn(const Exec& exec, const transport::Globe& given, std::size_t count, const transport::Options& options)
      : plan_(exec, given, count, options), moments_(moment_count(options.advection)) {
    std::tie(this->globe, this->levels, this->order) = std::tie(given, count, options.level_order);
  }

  void advance(Call<Exec>& call) const override {
    const auto steps = as_strided<int>(call.host_output("steps", GEOKOS_INT32));
    with_window(call, false, [&](const auto& state, const auto& flow, const auto& physics, Workspace<Exec>& workspace) {
      const int taken = plan_.advance(call.exec, state, flow, physics, workspace, call.request.checkpoint);
      if (steps) steps(0) = taken;
    });
  }

  void advance_back(Call<Exec>& call) const override {
    const int steps = call.arguments.integer("steps", 1, 1 << 30).value_or(0);
    if (steps == 0) fail("steps is missing; expected the count of the forward call");
    with_window(call, true, [&](const auto& state, const auto& flow, const auto& physics, Workspace<Exec>& workspace) {
      for (int n = 0; n < steps; ++n) {
        call.request.checkpoint();
        plan_.step_back(call.exec, state, flow, steps, physics, workspace);
      }
    });
  }

 private:
  /// Calls work(state, flow, physics, workspace) on the call's arrays.
  void with_window(Call<Exec>& call, bool is_adjoint, const auto& work) const {
    using Given = Field<const Real**, Exec>;
    const Shape layers{this->globe.cells(), this->levels};
    const Region ratios = Region::of(call.arguments.require("mixing_ratio"));
    ratios.require_rank(3);
    const std::size_t tracers = ratios.shape.extents[2];
    const Shape surface{this->globe.cells(), tracers};
    const auto input = [&](std::string_view name, const Shape& shape, Presence presence = Presence::optional) {
      const auto array = call.operands.input({name, type_code<Real>, Fit::field, presence}, shape);
      if (array) array->require_shape(shape);
      return array;
    };
    const auto update = [&](std::string_view name, const Shape& shape) {
      return call.operands.update({name, type_code<Real>, Fit::field}, shape);
    };

    const transport::Flow<Exec, Real> flow{
        as_field<Given>(input("x_transfer", layers, Presence::required)),
        as_field<Given>(input("y_transfer", layers, Presence::required)),
        as_field<Given>(input("z_transfer", layers, this->levels > 1 ? Presence::required : Presence::optional))};
    transport::Physics<Exec, Real> physics{call.arguments.number("duration").value_or(0),
                                           as_field<Given>(input("exchange", layers)),
                                           as_field<Given>(input("emissions", surface)),
                                           as_field<Field<const Real*, Exec>>(input("decay_rate", {tracers}))};
    if (call.arguments.find("decayed") != nullptr)
      physics.decayed = as_field<Field<Real**, Exec>>(update("decayed", surface));
    const Region air_mass = update("air_mass", layers);
    const auto of_tracers = [&](std::string_view name) {
      return as_field<Field<Real***, Exec>>(update(name, {this->globe.cells(), this->levels, tracers}));
    };
    transport::State<Exec, Real> state{as_field<Field<Real**, Exec>>(air_mass), of_tracers("mixing_ratio")};
    if (call.arguments.find("remainder") != nullptr) state.remainder = of_tracers("remainder");
    if (moments_ > 0) {
      call.arguments.require("moments");
      state.moments =
          as_field<Field<Real***, Exec>>(update("moments", {this->globe.cells(), this->levels, moments_ * tracers}));
    }
    if (is_adjoint && call.arguments.find("emission_sensitivity") != nullptr)
      physics.emission_sensitivity = as_field<Field<Real**, Exec>>(update("emission_sensitivity", surface));
    const auto losses = read_losses(
        call, as_field<Field<const Real***, Exec>>(input("loss_rate", {this->globe.cells(), this->levels, tracers})),
        tracers, physics);
    physics.losses = losses;
    auto mixing = read_convection(call, input, air_mass, physics.duration, tracers, is_adjoint);
    call.arguments.refuse_unknown();

    Workspace<Exec>& workspace = call.session.workspace(
        std::max(plan_.workspace_bytes(call.exec, tracers), mixing ? mixing->workspace_bytes() : 0));
    if (mixing) physics.then = [&](double seconds) { mixing->run(state, seconds, workspace); };
    work(state, flow, physics, workspace);
    if (mixing) call.session.wait();  // its arrays end here
  }

  /// A tracer with a daughter gives it all that `loss_rate` takes.
  std::vector<transport::Loss<Exec, Real>> read_losses(Call<Exec>& call, const Field<const Real***, Exec>& rates,
                                                       std::size_t tracers,
                                                       const transport::Physics<Exec, Real>& physics) const {
    const auto daughters = as_strided<const int>(of_each_tracer(call, "loses_to", GEOKOS_INT32, tracers));
    const auto yields = as_strided<const double>(of_each_tracer(call, "yields", GEOKOS_FLOAT64, tracers));
    if ((daughters || yields) && rates.size() == 0) fail("loss_rate is missing; loses_to and yields need it");
    std::vector<transport::Loss<Exec, Real>> losses(rates.size() > 0 ? tracers : 0);
    for (std::size_t n = 0; n < losses.size(); ++n) {
      losses[n].tracer = n;
      losses[n].rates = padded_field<const Real**, Exec>(rates.data() + n * rates.stride(2), rates.extent(0),
                                                         rates.stride(1), this->levels);
      if (daughters && daughters(n) >= call.index_base) losses[n].daughter = daughters(n) - call.index_base;
      if (yields) losses[n].yield = yields(n);
      if (physics.decayed.size() > 0)
        losses[n].lost = Field<Real*, Exec>(physics.decayed.data() + n * physics.decayed.stride(1), rates.extent(0));
    }
    return losses;
  }

  static std::optional<Region> of_each_tracer(Call<Exec>& call, std::string_view name, int type, std::size_t tracers) {
    const auto array = call.operands.input({name, type, Fit::host, Presence::optional}, {tracers});
    if (array) array->require_shape({tracers});
    return array;
  }

  std::optional<transport::ConvectiveMixing<Exec, Real>> read_convection(Call<Exec>& call, const auto& input,
                                                                         const Region& air_mass, double duration,
                                                                         std::size_t tracers, bool is_adjoint) const {
    const Shape layers{this->globe.cells(), this->levels};
    const auto updraft = input("updraft_mass_flux", layers);
    if (!updraft && (call.arguments.find("downdraft_mass_flux") != nullptr ||
                     call.arguments.find("updraft_detrainment") != nullptr))
      fail("updraft_mass_flux is missing; the other fluxes of convection need it");
    if (!updraft) return std::nullopt;
    this->require_top_first("convection");
    if (!(duration > 0)) fail("duration is ", duration, "; expected the window's seconds, for convection");
    const std::vector<double> areas = this->globe.areas();
    transport::Drafts drafts(areas.size(), this->levels);
    drafts.set_fluxes(fetched(call, updraft), fetched(call, input("downdraft_mass_flux", layers)),
                      fetched(call, input("updraft_detrainment", layers)));
    // The air at the window's start sets the parts of the mixing, which the adjoint must share.
    drafts.complete(areas, fetched(call, is_adjoint ? input("first_air_mass", layers, Presence::required)
                                                    : std::optional(air_mass)));
    if (tracers == 0) return std::nullopt;
    std::optional<transport::ConvectiveMixing<Exec, Real>> mixing(
        std::in_place, call.exec, call.session.launch, areas, this->levels, tracers, Constants().gravity, moments_ > 0);
    is_adjoint ? mixing->load_adjoint(drafts) : mixing->load(drafts);
    return mixing;
  }

  /// A field that the kernels can use, as packed doubles on the host; empty if it was left out.
  static std::vector<double> fetched(Call<Exec>& call, std::optional<Region> field) {
    if (!field) return {};
    std::vector<std::byte> copy(field->on_device ? field->span_bytes() : 0);
    if (field->on_device) {
      call.session.transfer(copy.data(), field->data, copy.size());
      field->data = copy.data();
    }
    field->on_device = false;
    return gather<double>(*field);
  }

  transport::Plan<Exec, Real> plan_;
  std::size_t moments_;
};

template <class Exec>
void make_transport(Call<Exec>& call) {
  const transport::Globe globe = read_globe(call.arguments);
  const auto levels = static_cast<std::size_t>(call.arguments.integer("levels", 1, 10'000).value_or(1));
  const auto advection = call.arguments.choice("advection", transport::advection_names);
  const transport::Options options{
      advection ? static_cast<transport::Advection>(*advection) : transport::Advection::ppm,
      read_level_order(call.arguments).value_or(LevelOrder::top_first), call.session.launch};
  const bool is_single = wants_single_precision(call.arguments);
  call.arguments.refuse_unknown();
  if (is_single) {
    call.request.made = std::make_unique<TransportIn<Exec, float>>(call.exec, globe, levels, options);
  } else {
    call.request.made = std::make_unique<TransportIn<Exec, double>>(call.exec, globe, levels, options);
  }
}

template <class Exec>
void describe_cells(Call<Exec>& call) {
  const transport::Globe& globe = call.template plan<TransportPlan<Exec>>("transport").globe;
  const auto take = [&](std::string_view name) {
    return as_strided<double>(call.host_output(name, GEOKOS_FLOAT64, {globe.cells()}));
  };
  const auto area = take("area"), longitude = take("longitude"), latitude = take("latitude");
  call.arguments.refuse_unknown();
  const std::vector<double> areas = globe.areas();
  for (std::size_t cell = 0; cell < areas.size(); ++cell) {
    const transport::Vector centre = globe.point_in(cell, 0.5, 0.5);
    if (area) area(cell) = areas[cell];
    if (longitude) longitude(cell) = transport::longitude_of(centre) * 180 / std::numbers::pi;
    if (latitude) latitude(cell) = transport::latitude_of(centre) * 180 / std::numbers::pi;
  }
}

/// Makes given horizontal transfers agree with a change of the air's mass, and finds the vertical ones. All on the
/// host.
template <class Exec>
void balance_transfers(Call<Exec>& call) {
  const auto& plan = call.template plan<TransportPlan<Exec>>("transport");
  plan.require_top_first("balancing");
  const Shape layers{plan.globe.cells(), plan.levels};
  const auto given = [&](std::string_view name, const Shape& shape) {
    const auto array = call.operands.input({name, GEOKOS_FLOAT64, Fit::host}, shape);
    array->require_shape(shape);
    return gather<double>(*array);
  };
  const std::vector<double> change = given("mass_change", layers), b = given("hybrid_b", {plan.levels + 1});
  const Region x = call.operands.update({"x_transfer", GEOKOS_FLOAT64, Fit::host}, layers),
               y = call.operands.update({"y_transfer", GEOKOS_FLOAT64, Fit::host}, layers);
  const auto z = call.host_output("z_transfer", GEOKOS_FLOAT64, layers),
             size = call.host_output("correction", GEOKOS_FLOAT64);
  call.arguments.refuse_unknown();
  transport::Transfers transfers{gather<double>(x), gather<double>(y), {}};
  if (b.front() != 0 || b.back() != 1 || !std::ranges::is_sorted(b))
    fail("hybrid_b does not rise from 0 at the top to 1");
  const auto sum_of_sizes = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0,
                           [](double sum, double value) { return sum + std::abs(value); });
  };
  const double scale = sum_of_sizes(change) + sum_of_sizes(transfers.x) + sum_of_sizes(transfers.y);
  if (!std::isfinite(scale)) fail("mass_change, x_transfer or y_transfer is not finite");
  if (const double total = transport::total_of(change); std::abs(total) > 1e-9 * scale)
    fail("mass_change adds up to ", total, " kg; expected 0, because no flow changes the total");
  const double correction = transport::balance(plan.globe, {std::vector<double>(b.size()), b}, change, transfers);
  scatter<double>(x, transfers.x.data());
  scatter<double>(y, transfers.y.data());
  scatter(z, transfers.z.data());
  scatter(size, &correction);
}

template <class Exec>
void advance_window(Call<Exec>& call) {
  call.template plan<TransportPlan<Exec>>("transport").advance(call);
}

template <class Exec>
void advance_back(Call<Exec>& call) {
  call.template plan<TransportPlan<Exec>>("transport").advance_back(call);
}

}  // namespace

Operations transport_operations() {
  return {{"transport", GEOKOS_ON_ANY_BACKEND(make_transport), Operation::makes_plan},
          {"transport_cells", GEOKOS_ON_ANY_BACKEND(describe_cells), Operation::takes_plan},
          {"transport_balance", GEOKOS_ON_ANY_BACKEND(balance_transfers), Operation::takes_plan},
          {"transport_advance", GEOKOS_ON_ANY_BACKEND(advance_window), Operation::takes_plan},
          {"transport_advance_back", GEOKOS_ON_ANY_BACKEND(advance_back), Operation::takes_plan}};
}

}  // namespace geokos::c
