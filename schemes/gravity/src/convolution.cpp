// The method `fft`. On an evenly spaced mesh under a level grid of stations, a node's terms (node_field.hpp) depend
// only on its offset from the station. So for each phase of the stations (lattice.hpp), a field is the sum over the
// planes of nodes of a 2D convolution, of the nodes' weights with those exact terms.

#include "convolution_kernels.hpp"
#include "lattice.hpp"
#include "nodes.hpp"

namespace geokos::gravity {
namespace {

template <class Exec>
class Convolution final : public Summation<Exec> {
 public:
  Convolution(const Tasks<Exec>& tasks, const Problem& problem, const Lattice& lattice)
      : sums_(problem.sums),
        terms_(sums_.terms.size()),
        size_(std::get<Mesh>(problem.model)),
        plane_(lattice.plane()),
        planes_(lattice.plane_heights.size()),
        batch_(std::clamp<std::size_t>(256 * tasks.items_to_fill() / (terms_ * plane_.stride()), 1, planes_)),
        fft_(plane_),
        heights_(uploads_.add(tasks.exec(), lattice.plane_heights)),
        mixture_(uploads_.add(tasks.exec(), lattice.mixture)) {
    sort_sites(tasks.exec(), lattice);
    if (!lattice.keeps_spectra(problem)) return;
    kept_ = Buffer<double, Exec>(lattice.spectra_size(sums_));
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      for (std::size_t first = 0; first < planes_; first += batch_)
        make_spectra(tasks, kernel, first, kept_spectra(kernel, first));
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return footprint<double>(plane_.stride() * planes_ * sums_.channel_count()) +
           footprint<double>(plane_.stride() * sums_.size() * most_phases_) +
           footprint<double>(plane_.stride() * batch_ * terms_);
  }

  void forward(const Call<Exec>& call, const Weights& weights, const Table<double>& sums) const override {
    const std::size_t stride = plane_.stride();
    Scratch scratch(call);
    const Table<double> sources = scratch.take(stride, planes_ * sums_.channel_count());
    const Table<double> fields = scratch.take(stride, sums_.size() * most_phases_);
    const auto sources_of = [&](int channel) { return &sources(0, planes_ * sums_.channel_column(channel)); };
    for (int channel = 0; channel < sum::channels; ++channel) {
      if (!sums_.uses(channel)) continue;
      clear(call, {sources_of(channel), stride}, planes_);
      mix(call, node_side(), plane_side(), {weights.channel[channel], size_.node(0, 0, 1)},
          {sources_of(channel), stride});
      fft_.forward(call.tasks, sources_of(channel), planes_);
    }
    MultiplySpectra::Planes kernels{nullptr, terms_ * stride}, factors{nullptr, stride};
    for (int s = 0; s < sum::count; ++s) {
      if (!sums_.has(s)) continue;
      kernels.offsets[sums_.column(s)] = sums_.terms.column(sum::term_of(s)) * stride;
      factors.offsets[sums_.column(s)] = sources_of(sum::channel(s)) - sources.data;
    }
    const std::size_t columns = sums_.size();
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      const std::vector<Phase>& phases = kernels_[kernel].phases;
      clear(call, fields, columns * phases.size());
      for_each_batch(call, kernel, [&](std::size_t first, std::size_t count, const Table<double>& spectra) {
        kernels.first = spectra.data, factors.first = &sources(0, first);
        for (std::size_t p = 0; p < phases.size(); ++p) {
          const auto [x, y] = phases[p].mirrors;
          multiply(call, {plane_, kernels, factors, count, columns, x, x != y, {&fields(0, p * columns), stride}});
        }
      });
      fft_.inverse(call.tasks, fields.data, columns * phases.size());
      for (std::size_t p = 0; p < phases.size(); ++p)
        call.tasks.each("geokos::gravity::read_sites", phases[p].count, columns,
                        ReadSites{phases[p].sites, scales_of(phases[p]), {&fields(0, p * columns), stride}, sums});
    }
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    const std::size_t stride = plane_.stride();
    Scratch scratch(call);
    const Table<double> sources = scratch.take(stride, planes_);
    const Table<double> fields = scratch.take(stride, terms_ * most_phases_);
    clear(call, sources, planes_);
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      const std::vector<Phase>& phases = kernels_[kernel].phases;
      clear(call, fields, terms_ * phases.size());
      for (std::size_t p = 0; p < phases.size(); ++p)
        call.tasks.each(
            "geokos::gravity::write_sites", phases[p].count, terms_,
            WriteSites{
                phases[p].sites, phases[p].count, scales_of(phases[p]), residuals, {&fields(0, p * terms_), stride}});
      fft_.forward(call.tasks, fields.data, terms_ * phases.size());
      for_each_batch(call, kernel, [&](std::size_t first, std::size_t count, const Table<double>& spectra) {
        for (std::size_t p = 0; p < phases.size(); ++p) {
          const auto [x, y] = phases[p].mirrors;
          multiply(call, {plane_,
                          {spectra.data, stride, terms_ * stride},
                          {&fields(0, p * terms_), stride, 0},
                          terms_,
                          count,
                          !x,
                          x != y,
                          {&sources(0, first), stride}});
        }
      });
    }
    fft_.inverse(call.tasks, sources.data, planes_);
    mix(call, plane_side(), node_side(), sources, {gradient, size_.node(0, 0, 1)});
  }

 private:
  struct Phase {
    Mirrors mirrors;
    const Site* sites;
    std::size_t count;
  };
  struct Kernel {
    const double *x, *y;  ///< the lags
    std::vector<Phase> phases{};
  };

  void sort_sites(const Exec& exec, const Lattice& lattice) {
    const LatticeAxis &x = lattice.axes[0], &y = lattice.axes[1];
    const auto source = [](const LatticeAxis& axis, std::size_t station) {
      return axis.kernels[axis.steps[station] % axis.phases];
    };
    const auto place = [&](const LatticeAxis& axis, std::size_t station) {
      return (axis.steps[station] / axis.phases + source(axis, station).shift) % axis.length;
    };
    std::vector<Site> sites;
    sites.reserve(x.steps.size());
    for (std::size_t station = 0; station < x.steps.size(); ++station)
      sites.push_back({lattice.kernel(station), lattice.phase(station),
                       place(x, station) + place(y, station) * plane_.row_stride(), station});
    std::ranges::sort(sites, {},
                      [](const Site& site) { return std::tuple(site.kernel, site.phase, site.point, site.station); });
    const double* const x_lags = uploads_.add(exec, x.offsets);
    const double* const y_lags = uploads_.add(exec, y.offsets);
    const Site* const uploaded = uploads_.add(exec, sites);
    for (std::size_t n = 0; n < sites.size(); ++n) {
      const Site& site = sites[n];
      if (n == 0 || site.kernel != sites[n - 1].kernel)
        kernels_.push_back({x_lags + site.kernel % x.phases * x.length, y_lags + site.kernel / x.phases * y.length});
      std::vector<Phase>& phases = kernels_.back().phases;
      if (n == 0 || site.phase != sites[n - 1].phase)
        phases.push_back({{source(x, site.station).is_mirrored, source(y, site.station).is_mirrored}, uploaded + n, 0});
      ++phases.back().count;
      most_phases_ = std::max(most_phases_, phases.size());
    }
  }

  [[nodiscard]] Scales scales_of(const Phase& phase) const {
    Scales scales{};
    for (int s = 0; s < sum::count; ++s) {
      if (sums_.has(s))
        scales[sums_.column(s)] = phase.mirrors.sign_of(sum::term_of(s)) / static_cast<double>(plane_.nx * plane_.ny);
    }
    return scales;
  }
  [[nodiscard]] MixPlanes::Side node_side() const { return {size_.nz + 1UL, size_.nx + 1UL, 1}; }
  [[nodiscard]] MixPlanes::Side plane_side() const { return {planes_, plane_.row_stride(), size_.nz + 1UL}; }
  [[nodiscard]] Table<double> kept_spectra(std::size_t kernel, std::size_t first) const {
    return {kept_.data() + (kernel * planes_ + first) * terms_ * plane_.stride(), plane_.stride()};
  }

  void mix(const Call<Exec>& call, const MixPlanes::Side& from, const MixPlanes::Side& to,
           const Table<const double>& source, const Table<double>& target) const {
    call.tasks.template packs<NativePack<double>>("geokos::gravity::mix_planes", size_.nx + 1,
                                                  (size_.ny + 1) * to.planes,
                                                  MixPlanes{from, to, size_.nx + 1UL, mixture_, source, target});
  }

  void multiply(const Call<Exec>& call, const MultiplySpectra& kernel) const {
    call.tasks.template packs<Lanes, MultiplySpectra::run_length>(
        "geokos::gravity::multiply_spectra", plane_.row_stride() / 2, plane_.ny * kernel.outputs, kernel);
  }

  /// Computes the kernels' spectra for the batch of planes that starts at `first`.
  void make_spectra(const Tasks<Exec>& tasks, std::size_t kernel, std::size_t first,
                    const Table<double>& spectra) const {
    const std::size_t count = std::min(batch_, planes_ - first);
    tasks.template packs<Lanes>(
        "geokos::gravity::tabulate_terms", plane_.nx, plane_.ny * count,
        TabulateTerms{plane_, kernels_[kernel].x, kernels_[kernel].y, heights_ + first, sums_.terms, spectra});
    fft_.forward(tasks, spectra.data, count * terms_);
  }

  /// Calls use(first plane, planes, their kernels' spectra) for each batch of planes.
  void for_each_batch(const Call<Exec>& call, std::size_t kernel, const auto& use) const {
    Scratch scratch(call);
    const Table<double> made = scratch.take(plane_.stride(), batch_ * terms_);
    for (std::size_t first = 0; first < planes_; first += batch_) {
      call.checkpoint();
      if (kept_.size() == 0) make_spectra(call.tasks, kernel, first, made);
      use(first, std::min(batch_, planes_ - first), kept_.size() == 0 ? made : kept_spectra(kernel, first));
    }
  }

  Sums sums_;
  std::size_t terms_;
  MeshSize size_;
  FftPlane plane_;
  std::size_t planes_, batch_;
  Fft<Exec> fft_;
  Uploads<Exec> uploads_;
  const double *heights_, *mixture_;
  std::vector<Kernel> kernels_;
  std::size_t most_phases_ = 1;  ///< that share a kernel
  Buffer<double, Exec> kept_;
};

}  // namespace

template <class Exec>
SummationPointer<Exec> make_convolution(const Tasks<Exec>& tasks, const Problem& problem) {
  return std::make_unique<Convolution<Exec>>(tasks, problem, Lattice::fit(problem));
}

#define GEOKOS_INSTANTIATE_CONVOLUTION(Exec) \
  template SummationPointer<Exec> make_convolution(const Tasks<Exec>&, const Problem&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE_CONVOLUTION)

}  // namespace geokos::gravity
