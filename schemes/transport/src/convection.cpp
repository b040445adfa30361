// Convection as two steady plumes in each column. With U the air that rises through a layer's top and E what the layer
// entrains, the updraft holds the mixing ratio
//   u[k] = (U[k+1] u[k+1] + E[k] q[k]) / (U[k+1] + E[k]),
// and as much air sinks beside it, so U[k] (u[k] - q[k-1]) of tracer rises. The downdraft is its mirror image.

#include "geokos/transport/convection.hpp"

#include "geokos/transport/remainder.hpp"
#include "stages.hpp"

namespace geokos::transport {
namespace {

/// Arrays are (column, level). The flux is that which leaves a layer: through its top for the updraft.
struct Plume {
  Table<const double> flux;
  Table<const double> inflow_share;  ///< of the plume's air in a layer, what came in the plume from the last layer
};

/// Mixes one tracer in a pack of columns, in double precision. All arrays start at the launch's first column.
template <class Real>
struct MixByPlumes {
  std::size_t columns;
  int highest, levels, parts;
  double seconds;  ///< of one part
  Array3d<Real> air_mass, ratios, remainder;
  const double* areas;
  Plume up, down;
  Array3d<double> widened, risen;  ///< scratch: the ratios, and the tracer that the updraft lifts through each top

  template <class T>
  GEOKOS_INLINE void run(std::size_t first, std::size_t row) const {
    const auto column = static_cast<std::ptrdiff_t>(first);
    const auto tracer = static_cast<int>(row);
    const std::size_t count = columns - first;
    const int lanes = count < T::size ? static_cast<int>(count) : T::size;
    const auto load = [&](const double* values) { return load_some<T>(values, count); };
    for (int k = highest; k < levels; ++k) {
      for (int i = 0; i < lanes; ++i) *widened.at(column + i, k, tracer) = ratio_at(column + i, k, tracer);
    }
    for (int part = 0; part < parts; ++part) {
      // The differences are written out so that a uniform tracer does not change by a bit.
      T ratio = load(widened.at(column, levels - 1, tracer)), in_plume = ratio;
      for (int k = levels - 1; k > highest; --k) {
        in_plume = fma(load(&up.inflow_share(first, k)), in_plume - ratio, ratio);
        ratio = load(widened.at(column, k - 1, tracer));
        store_some(load(&up.flux(first, k)) * (in_plume - ratio), risen.at(column, k, tracer), count);
      }
      T from_above = 0;
      in_plume = ratio;
      for (int k = highest; k < levels; ++k) {
        const bool is_lowest = k + 1 == levels;
        const T below = is_lowest ? ratio : load(widened.at(column, k + 1, tracer));
        in_plume = fma(load(&down.inflow_share(first, k)), in_plume - ratio, ratio);
        const T to_below =
            is_lowest ? T(0) : load(&down.flux(first, k)) * (in_plume - below) - load(risen.at(column, k + 1, tracer));
        T mass = 1;
        for (int i = 0; i < lanes; ++i) mass.set(i, *air_mass.at(column + i, k));
        store_some(fma(from_above - to_below, load(areas + first) * seconds / mass, ratio),
                   widened.at(column, k, tracer), count);
        from_above = to_below;
        ratio = below;
      }
    }
    for (int k = highest; k < levels; ++k) {
      for (int i = 0; i < lanes; ++i) set_ratio(column + i, k, tracer, *widened.at(column + i, k, tracer));
    }
  }

  [[nodiscard]] GEOKOS_INLINE bool has_remainder() const { return sizeof(Real) == 4 && remainder.data != nullptr; }

  [[nodiscard]] GEOKOS_INLINE double ratio_at(std::ptrdiff_t column, int k, int tracer) const {
    const double ratio = *ratios.at(column, k, tracer);
    return has_remainder() ? ratio + *remainder.at(column, k, tracer) : ratio;
  }

  GEOKOS_INLINE void set_ratio(std::ptrdiff_t column, int k, int tracer, double ratio) const {
    *ratios.at(column, k, tracer) = static_cast<Real>(ratio);
    if (has_remainder()) *remainder.at(column, k, tracer) = RoundedRatio::of(ratio).remainder;
  }
};

/// Convection evens out the moments with z, as it replaces a layer's air.
template <class Real>
struct DampByPlumes {
  Array3d<Real> air_mass, moments;
  Table<const double> leaving;
  const double* areas;
  double seconds;
  int first_plane, end_plane;

  GEOKOS_INLINE void operator()(std::size_t cell, std::size_t level) const {
    const double kept = 1 / (1 + leaving(cell, level) * areas[cell] * seconds / *air_mass.at(cell, level));
    for (int plane = first_plane; plane < end_plane; ++plane)
      *moments.at(cell, level, plane) *= static_cast<Real>(kept);
  }
};

}  // namespace

template <class Exec, class Real>
ConvectiveMixing<Exec, Real>::ConvectiveMixing(const Exec& exec, const Launch& launch, Values areas, std::size_t levels,
                                               std::size_t tracers, double /*gravity*/, bool has_moments)
    : tasks_(Tasks(exec, launch)),
      grid_{areas.size(), levels, tracers},
      width_(std::min(grid_.columns,
                      runs_on_host<Exec> ? std::size_t{272} * tasks_->workers() : device_sizes<Exec>().columns())),
      areas_(exec, areas),
      leaving_(has_moments ? grid_.columns * grid_.levels : 0) {
  for (auto& buffer : plumes_) buffer = Buffer<double, Exec>(grid_.columns * grid_.levels);
}

template <class Exec, class Real>
std::size_t ConvectiveMixing<Exec, Real>::workspace_bytes() const {
  return 2 * footprint<double>(width_ * grid_.levels * grid_.tracers);
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::load(const Drafts& drafts) {
  load_plumes(drafts, false);
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::load_adjoint(const Drafts& drafts) {
  load_plumes(drafts, true);
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::load_plumes(const Drafts& drafts, bool is_adjoint) {
  const DefaultFloatingPoint environment;
  const std::size_t cells = grid_.columns;
  std::vector<double> values(cells * grid_.levels);
  const auto upload = [&](const Buffer<double, Exec>& buffer, const auto& value_at) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_at(i);
    buffer.upload(tasks_->exec(), values);
  };
  const auto in_updraft = [&](std::size_t i) { return drafts.up[i + cells] + drafts.up_entrainment[i]; };
  const auto in_downdraft = [&](std::size_t i) { return -drafts.down[i] + drafts.down_entrainment[i]; };
  const auto share = [](double inflow, double whole) { return inflow > 0 ? inflow / whole : 0; };
  // In the adjoint each plume runs the other way, and entrains where it detrained.
  upload(plumes_[0], [&](std::size_t i) { return is_adjoint ? -drafts.down[i] : drafts.up[i]; });
  upload(plumes_[1], [&](std::size_t i) {
    return is_adjoint ? share(-drafts.down[i + cells], in_downdraft(i)) : share(drafts.up[i + cells], in_updraft(i));
  });
  upload(plumes_[2], [&](std::size_t i) { return is_adjoint ? drafts.up[i + cells] : -drafts.down[i + cells]; });
  upload(plumes_[3], [&](std::size_t i) {
    return is_adjoint ? share(drafts.up[i], in_updraft(i)) : share(-drafts.down[i], in_downdraft(i));
  });
  if (leaving_.size() > 0) upload(leaving_, [&](std::size_t i) { return in_updraft(i) + in_downdraft(i); });
  std::size_t still = 0;
  while (still < values.size() && drafts.up[still + cells] == 0 && drafts.down[still + cells] == 0) ++still;
  highest_level_ = static_cast<int>(std::min(still / cells, grid_.levels - 1));
  fastest_turnover_ = drafts.fastest_turnover;
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::run(const State<Exec, Real>& state, double seconds,
                                       Workspace<Exec>& workspace) const {
  const DefaultFloatingPoint environment;
  if (state.moments.size() > 0 && leaving_.size() == 0)
    fail("geokos::transport: the state has moments; expected convection that was made for them");
  mix(state, seconds, workspace);
  if (state.moments.size() == 0) return;
  const std::size_t planes = state.moments.extent(2),
                    horizontal = horizontal_moment_count(planes / grid_.tracers) * grid_.tracers;
  for (std::size_t first = 0; first < horizontal; first += grid_.tracers)
    mix({state.air_mass, tracers_of<Exec>(state.moments, first, grid_.tracers)}, seconds, workspace);
  tasks_->each("geokos::transport::damp_by_plumes", grid_.columns, grid_.levels,
               DampByPlumes<Real>{Array3d<Real>::of(state.air_mass),
                                  Array3d<Real>::of(state.moments),
                                  {leaving_.data(), grid_.columns},
                                  areas_.data(),
                                  seconds,
                                  static_cast<int>(horizontal),
                                  static_cast<int>(planes)});
}

template <class Exec, class Real>
void ConvectiveMixing<Exec, Real>::mix(const State<Exec, Real>& state, double seconds,
                                       Workspace<Exec>& workspace) const {
  const int parts = static_cast<int>(std::ceil(2 * seconds * fastest_turnover_));
  typename Workspace<Exec>::Frame frame(workspace);
  const auto take = [&] {
    return Array3d<double>::of(frame.template take<double***>("convection", width_, grid_.levels, grid_.tracers));
  };
  const Array3d<double> widened = take(), risen = take();
  for (std::size_t first = 0; first < grid_.columns && parts > 0; first += width_) {
    const auto given = [&](int n) { return Table<const double>{plumes_.at(n).data() + first, grid_.columns}; };
    const auto part_of = [&](const auto& field) { return Array3d<Real>::of(field).from_cell(first); };
    const MixByPlumes<Real> kernel{std::min(width_, grid_.columns - first),
                                   highest_level_,
                                   static_cast<int>(grid_.levels),
                                   parts,
                                   seconds / parts,
                                   part_of(state.air_mass),
                                   part_of(state.mixing_ratio),
                                   part_of(state.remainder),
                                   areas_.data() + first,
                                   {given(0), given(1)},
                                   {given(2), given(3)},
                                   widened,
                                   risen};
    tasks_->template packs<NativePack<double>>("geokos::transport::plumes", kernel.columns, grid_.tracers, kernel);
  }
}

#define GEOKOS_INSTANTIATE(Exec)                 \
  template class ConvectiveMixing<Exec, double>; \
  template class ConvectiveMixing<Exec, float>;
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)
#undef GEOKOS_INSTANTIATE

}  // namespace geokos::transport
