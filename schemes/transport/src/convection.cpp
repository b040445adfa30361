#include "geokos/transport/convection.hpp"

#include "geokos/zm.hpp"

namespace geokos::transport {
namespace {

/// ZM takes masses from pressures, and rates per mass. Both follow the carried air, so that tracer mass is kept.
template <class Exec, class Real>
struct PrepareColumns {
  Table<const Real> air_mass;
  const double* areas;
  Table<const double> amounts[3];
  zm::Plume<Exec> plume;
  Field<double**, Exec> pressure;
  double gravity;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    plume.status(i) = {};
    plume.downdraft_top_level(i) = plume.cloud_top_level(i);
    pressure(i, 0) = 0;
    for (int k = 0; k + 1 < pressure.extent_int(1); ++k) {
      const double mass = air_mass(i, k) / areas[i];
      pressure(i, k + 1) = pressure(i, k) + gravity * mass;
      plume.updraft_entrainment(i, k) = amounts[0](i, k) / mass;
      plume.updraft_detrainment(i, k) = amounts[1](i, k) / mass;
      plume.downdraft_entrainment(i, k) = amounts[2](i, k) / mass;
    }
  }
};

/// Rows are the levels of all tracers. Without a tendency it only widens the ratios.
template <class Real>
struct ApplyTendency {
  Table<Real> ratios;
  Table<double> widened;
  Table<const double> tendency;
  double seconds;

  GEOKOS_INLINE void operator()(std::size_t i, std::size_t row) const {
    if (tendency.data != nullptr) ratios(i, row) = static_cast<Real>(widened(i, row) += seconds * tendency(i, row));
    if (tendency.data == nullptr) widened(i, row) = ratios(i, row);
  }
};

}  // namespace

template <class Exec, class Real>
ConvectiveMixing<Exec, Real>::ConvectiveMixing(const Exec& exec, const Launch& launch, Values areas, std::size_t levels,
                                               std::size_t tracers, double gravity)
    : tasks_(exec, launch),
      launch_(launch),
      grid_{areas.size(), levels, tracers},
      width_(std::min(grid_.columns, runs_on_host<Exec> ? std::size_t{264} * tasks_.workers() : std::size_t{65'536})),
      gravity_(gravity),
      areas_(exec, areas),
      top_(grid_.columns),
      base_(grid_.columns) {
  for (auto& buffer : fluxes_) buffer = Buffer<double, Exec>(grid_.columns * (grid_.levels + 1));
}

template <class Exec, class Real>
std::size_t ConvectiveMixing<Exec, Real>::workspace_bytes() const {
  return zm::workspace_bytes(tasks_.exec(), width_, grid_.levels, launch_) +
         4 * footprint<double>(width_ * (grid_.levels + 1)) +
         2 * footprint<double>(width_ * grid_.levels * grid_.tracers) + 2 * footprint<zm::ColumnStatus>(width_) +
         footprint<int>(width_);
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::load(const Drafts& drafts) {
  const std::array arrays{&drafts.up_entrainment, &drafts.up_detrainment, &drafts.down_entrainment, &drafts.up,
                          &drafts.down};
  for (std::size_t n = 0; n < arrays.size(); ++n) fluxes_.at(n).upload(tasks_.exec(), *arrays.at(n));
  top_.upload(tasks_.exec(), drafts.top);
  base_.upload(tasks_.exec(), drafts.base);
  fastest_turnover_ = drafts.fastest_turnover;
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::run(const State<Exec, Real>& state, double seconds,
                                       Workspace<Exec>& workspace) const {
  const int parts = static_cast<int>(std::ceil(2 * seconds * fastest_turnover_));
  for (std::size_t first = 0; first < grid_.columns && parts > 0; first += width_)
    run_columns(state, first, parts, seconds / parts, workspace);
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::run_columns(const State<Exec, Real>& state, std::size_t first, int parts,
                                               double seconds, Workspace<Exec>& workspace) const {
  zm::Params params;
  params.constants.gravity = gravity_;
  const std::size_t count = std::min(width_, grid_.columns - first), levels = grid_.levels;
  typename Workspace<Exec>::Frame frame(workspace);
  const auto layers = [&](std::size_t rows) { return frame.template take<double**>("convection", count, rows); };
  const auto tracers = [&] { return frame.template take<double***>("convection", count, levels, grid_.tracers); };
  const auto statuses = [&] { return frame.template take<zm::ColumnStatus*>("convection", count); };
  const auto given = [&](int n) { return Table<const double>{fluxes_.at(n).data() + first, grid_.columns}; };
  const auto interfaces = [&](int n) {
    return padded_field<double**, Exec>(fluxes_.at(n).data() + first, count, grid_.columns, levels + 1);
  };
  const zm::Plume<Exec> plume{statuses(),
                              Field<int*, Exec>(base_.data() + first, count),
                              Field<int*, Exec>(top_.data() + first, count),
                              frame.template take<int*>("convection", count),
                              interfaces(3),
                              interfaces(4),
                              layers(levels),
                              layers(levels),
                              layers(levels)};
  const auto pressure = layers(levels + 1);
  const auto widened = tracers();
  const zm::TracerOutputs<Exec> outputs{statuses(), tracers()};

  const Table<const Real> air{state.air_mass.data() + first, state.air_mass.stride(1)};
  tasks_.each("geokos::transport::prepare_columns", count, 1,
              PrepareColumns<Exec, Real>{
                  air, areas_.data() + first, {given(0), given(1), given(2)}, plume, pressure, gravity_});
  ApplyTendency<Real> apply{
      {state.mixing_ratio.data() + first, state.mixing_ratio.stride(1)}, {widened.data(), count}, {}, seconds};
  for (int part = 0; part <= parts; ++part) {
    if (part > 0)
      zm::transport_tracers<Exec, double>(tasks_.exec(), params, {pressure, widened}, plume, outputs, workspace,
                                          launch_);
    tasks_.each("geokos::transport::apply_tendency", count, levels * grid_.tracers, apply);
    apply.tendency = {outputs.tracer_tendency.data(), count};
  }
}

#define GEOKOS_INSTANTIATE(Exec)                 \
  template class ConvectiveMixing<Exec, double>; \
  template class ConvectiveMixing<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::transport
