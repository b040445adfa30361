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
        fft_(plane_),
        heights_(uploads_.add(tasks.exec(), lattice.plane_heights)),
        mixture_(uploads_.add(tasks.exec(), lattice.mixture)) {
    sort_sites(tasks.exec(), lattice);
    const std::size_t fill = tasks.items_to_fill();
    kernels_at_once_ = std::clamp<std::size_t>(fill / (sums_.size() * plane_.frequencies()), 1, kernels_.size());
    batch_ = std::clamp<std::size_t>(256 * fill / (kernels_at_once_ * terms_ * plane_.stride()), 1, planes_);
    for (std::size_t kernel = 0; kernel < kernels_.size(); kernel += kernels_at_once_)
      most_phases_ = std::max(most_phases_, round_from(kernel).phases.size());
    if (!lattice.keeps_spectra(problem)) return;
    kept_ = Buffer<double, Exec>(lattice.spectra_size(sums_));
    for (std::size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      for (std::size_t first = 0; first < planes_; first += batch_)
        make_spectra(tasks, kernel, first, kept_spectra(kernel, first).data);
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return footprint<double>(plane_.stride() * planes_ * sums_.channel_count()) +
           footprint<double>(plane_.stride() * sums_.size() * most_phases_) +
           footprint<double>(plane_.stride() * batch_ * terms_ * kernels_at_once_);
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
    for (std::size_t kernel = 0; kernel < kernels_.size(); kernel += kernels_at_once_) {
      const Round round = round_from(kernel);
      const std::span<const Phase> phases = round.phases;
      call.progress(static_cast<double>(kernel) / static_cast<double>(kernels_.size()));
      clear(call, fields, columns * phases.size());
      for_each_batch(call, round, [&](std::size_t first, std::size_t count, const Table<double>& spectra) {
        kernels.first = spectra.data, factors.first = &sources(0, first);
        multiply(call, {plane_, kernels, factors, spectra.leading, round.uploaded, phases.size(), count, columns, false,
                        fields});
      });
      fft_.inverse(call.tasks, fields.data, columns * phases.size());
      for (std::size_t p = 0; p < phases.size(); ++p)
        call.tasks.each(
            "geokos::gravity::read_sites", phases[p].count, columns,
            ReadSites{phases[p].sites, scales_of(phases[p], sums_), {&fields(0, p * columns), stride}, sums});
    }
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes it
  void adjoint(const Call<Exec>& call, const Table<const double>& residuals, double* gradient) const override {
    const std::size_t stride = plane_.stride();
    Scratch scratch(call);
    const Table<double> sources = scratch.take(stride, planes_);
    const Table<double> fields = scratch.take(stride, terms_ * most_phases_);
    clear(call, sources, planes_);
    for (std::size_t kernel = 0; kernel < kernels_.size(); kernel += kernels_at_once_) {
      const Round round = round_from(kernel);
      const std::span<const Phase> phases = round.phases;
      clear(call, fields, terms_ * phases.size());
      for (std::size_t p = 0; p < phases.size(); ++p)
        call.tasks.each("geokos::gravity::write_sites", phases[p].count, terms_,
                        WriteSites{phases[p].sites,
                                   phases[p].count,
                                   scales_of(phases[p], sums_.terms),
                                   residuals,
                                   {&fields(0, p * terms_), stride}});
      fft_.forward(call.tasks, fields.data, terms_ * phases.size());
      for_each_batch(call, round, [&](std::size_t first, std::size_t count, const Table<double>& spectra) {
        // The phases add to the same sources, so each has a launch of its own.
        for (std::size_t p = 0; p < phases.size(); ++p) {
          const MultiplySpectra::Planes kernels{&spectra(0, phases[p].kernel - kernel), stride, terms_ * stride};
          const MultiplySpectra::Planes factors{&fields(0, p * terms_), stride};
          multiply(
              call,
              {plane_, kernels, factors, 0, round.uploaded + p, 1, terms_, count, true, {&sources(0, first), stride}});
        }
      });
    }
    fft_.inverse(call.tasks, sources.data, planes_);
    mix(call, plane_side(), node_side(), sources, {gradient, size_.node(0, 0, 1)});
  }

 private:
  struct Kernel {
    const double *x, *y;  ///< the lags
    std::size_t first_phase;
  };
  /// As many kernels as fill the hardware, with their phases.
  struct Round {
    std::size_t first_kernel, end_kernel;
    std::span<const Phase> phases;
    const Phase* uploaded;
  };

  [[nodiscard]] Round round_from(std::size_t kernel) const {
    const std::size_t end = std::min(kernel + kernels_at_once_, kernels_.size()), first = kernels_[kernel].first_phase;
    const std::size_t count = (end < kernels_.size() ? kernels_[end].first_phase : phases_.size()) - first;
    return {kernel, end, {&phases_[first], count}, uploaded_phases_ + first};
  }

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
        kernels_.push_back(
            {x_lags + site.kernel % x.phases * x.length, y_lags + site.kernel / x.phases * y.length, phases_.size()});
      if (n == 0 || site.phase != sites[n - 1].phase)
        phases_.push_back({kernels_.size() - 1,
                           {source(x, site.station).is_mirrored, source(y, site.station).is_mirrored},
                           uploaded + n,
                           0});
      ++phases_.back().count;
    }
    uploaded_phases_ = uploads_.add(exec, phases_);
  }

  [[nodiscard]] Scales scales_of(const Phase& phase, Set sums) const {
    Scales scales{};
    for (int s = 0; s < sum::count; ++s) {
      if (sums.has(s))
        scales[sums.column(s)] = phase.mirrors.sign_of(sum::term_of(s)) / static_cast<double>(plane_.nx * plane_.ny);
    }
    return scales;
  }
  [[nodiscard]] MixPlanes::Side node_side() const { return {size_.nz + 1UL, size_.nx + 1UL, 1}; }
  [[nodiscard]] MixPlanes::Side plane_side() const { return {planes_, plane_.row_stride(), size_.nz + 1UL}; }
  /// As (value, kernel), from that kernel and plane on.
  [[nodiscard]] Table<double> kept_spectra(std::size_t kernel, std::size_t first) const {
    return {kept_.data() + (kernel * planes_ + first) * terms_ * plane_.stride(), planes_ * terms_ * plane_.stride()};
  }

  void mix(const Call<Exec>& call, const MixPlanes::Side& from, const MixPlanes::Side& to,
           const Table<const double>& source, const Table<double>& target) const {
    call.tasks.template packs<NativePack<double>>("geokos::gravity::mix_planes", size_.nx + 1,
                                                  (size_.ny + 1) * to.planes,
                                                  MixPlanes{from, to, size_.nx + 1UL, mixture_, source, target});
  }

  void multiply(const Call<Exec>& call, const MultiplySpectra& kernel) const {
    call.tasks.template packs<Lanes, MultiplySpectra::run_length>(
        "geokos::gravity::multiply_spectra", plane_.row_stride() / 2, plane_.ny * kernel.outputs * kernel.phase_count,
        kernel);
  }

  /// Computes the kernels' spectra for the batch of planes that starts at `first`.
  void make_spectra(const Tasks<Exec>& tasks, std::size_t kernel, std::size_t first, double* spectra) const {
    const std::size_t count = std::min(batch_, planes_ - first);
    tasks.template packs<Lanes>(
        "geokos::gravity::tabulate_terms", plane_.nx, plane_.ny * count,
        TabulateTerms{
            plane_, kernels_[kernel].x, kernels_[kernel].y, heights_ + first, sums_.terms, {spectra, plane_.stride()}});
    fft_.forward(tasks, spectra, count * terms_);
  }

  /// Calls use(first plane, planes, their spectra as (value, kernel of the round)) for each batch of planes.
  void for_each_batch(const Call<Exec>& call, const Round& round, const auto& use) const {
    Scratch scratch(call);
    const Table<double> made = scratch.take(plane_.stride() * batch_ * terms_, kernels_at_once_);
    for (std::size_t first = 0; first < planes_; first += batch_) {
      call.checkpoint();
      for (std::size_t kernel = round.first_kernel; kept_.size() == 0 && kernel < round.end_kernel; ++kernel)
        make_spectra(call.tasks, kernel, first, &made(0, kernel - round.first_kernel));
      use(first, std::min(batch_, planes_ - first), kept_.size() == 0 ? made : kept_spectra(round.first_kernel, first));
    }
  }

  Sums sums_;
  std::size_t terms_;
  MeshSize size_;
  FftPlane plane_;
  std::size_t planes_, batch_ = 1, kernels_at_once_ = 1;
  Fft<Exec> fft_;
  Uploads<Exec> uploads_;
  const double *heights_, *mixture_;
  std::vector<Kernel> kernels_;
  std::vector<Phase> phases_;
  const Phase* uploaded_phases_ = nullptr;
  std::size_t most_phases_ = 1;  ///< in a round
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
