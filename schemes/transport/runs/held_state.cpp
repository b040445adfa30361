#include "geokos/transport/held_state.hpp"

#include <algorithm>
#include <optional>

#include "geokos/core/dispatch.hpp"
#include "geokos/transport/convection.hpp"
#include "geokos/transport/distributed.hpp"
#include "geokos/transport/remainder.hpp"
#include "transfer_uploads.hpp"

namespace geokos::transport {
namespace {

/// Copies scattered values of an array out, or adds to them.
template <class Real>
struct ReachScattered {
  Real* array;
  const std::size_t* places;
  double* values;
  bool adds;

  GEOKOS_INLINE void operator()(std::size_t n, std::size_t /*row*/) const {
    if (adds) {
      array[places[n]] += static_cast<Real>(values[n]);
    } else {
      values[n] = array[places[n]];
    }
  }
};

template <class Exec, class Real>
class HeldStateOn final : public HeldState {
 public:
  explicit HeldStateOn(const HeldStateSetup& setup)
      : launch_(setup.options.launch),
        sinks_(setup.tracers),
        cells_(setup.share.cells.count),
        leading_(padded_leading(cells_)),
        levels_(setup.run.levels()),
        tracers_(sinks_.size()),
        moments_(moment_count(setup.options.advection)),
        first_moment_(1 + (setup.keeps_remainder ? 2 : 1) * tracers_),
        plan_(exec_, setup.share.ranks, globe_of(setup.run), levels_, setup.options),
        memory_(leading_ * levels_ * (first_moment_ + moments_ * tracers_)),
        state_{padded_field<Real**, Exec>(memory_.data(), cells_, leading_, levels_),
               padded_field<Real***, Exec>(memory_.data() + leading_ * levels_, cells_, leading_, levels_, tracers_)},
        physics_{setup.run.duration} {
    if (setup.keeps_remainder)
      state_.remainder = padded_field<Real***, Exec>(memory_.data() + leading_ * levels_ * (1 + tracers_), cells_,
                                                     leading_, levels_, tracers_);
    if (moments_ * tracers_ > 0) {
      state_.moments = padded_field<Real***, Exec>(memory_.data() + leading_ * levels_ * first_moment_, cells_,
                                                   leading_, levels_, moments_ * tracers_);
      const std::vector<double> zeros(cells_ * levels_);
      for (std::size_t n = 0; n < moments_ * tracers_; ++n) set(first_moment_ + n, zeros);
    }
    if (setup.convects && tracers_ > 0) {
      convection_.emplace(exec_, setup.options.launch, air_of(setup.run, setup.share).areas, levels_, tracers_,
                          setup.run.gravity, moments_ > 0);
      physics_.then = [this](double seconds) { convection_->run(state_, seconds, *workspace_); };
    }
    workspace_.emplace(
        exec_, std::max(plan_.workspace_bytes(exec_, tracers_), convection_ ? convection_->workspace_bytes() : 0));
    prepare_sinks();
  }

  void set_air(Values mass) override { set(0, mass); }
  void get_air(std::vector<double>& mass) override { get(0, mass); }

  void set_tracer(std::size_t tracer, Values ratios) override {
    set(1 + tracer, ratios);
    if (state_.remainder.size() == 0) return;
    remainders_.resize(ratios.size());
    std::ranges::transform(ratios, remainders_.begin(), [](double ratio) { return RoundedRatio::of(ratio).remainder; });
    set(1 + tracers_ + tracer, remainders_);
  }

  void get_tracer(std::size_t tracer, std::vector<double>& ratios) override {
    get(1 + tracer, ratios);
    if (state_.remainder.size() == 0) return;
    get(1 + tracers_ + tracer, remainders_);
    std::ranges::transform(ratios, remainders_, ratios.begin(), std::plus<>());
  }

  [[nodiscard]] std::size_t moments() const override { return moments_; }
  void set_moment(std::size_t tracer, std::size_t moment, Values values) override {
    set(first_moment_ + moment * tracers_ + tracer, values);
  }
  void get_moment(std::size_t tracer, std::size_t moment, std::vector<double>& values) override {
    get(first_moment_ + moment * tracers_ + tracer, values);
  }

  std::vector<double> air_at(std::span<const std::size_t> indices) override {
    std::vector<std::size_t> places;
    for (const std::size_t index : indices) places.push_back(place_of(index, 0));
    return reach(places, {});
  }
  std::vector<double> ratios_at(std::span<const Spot> spots) override {
    std::vector<double> ratios = reach(places_of(spots, 1), {});
    if (state_.remainder.size() > 0)
      std::ranges::transform(ratios, reach(places_of(spots, 1 + tracers_), {}), ratios.begin(), std::plus<>());
    return ratios;
  }
  void add_at(std::span<const Spot> spots, Values values) override { reach(places_of(spots, 1), values); }

  void load(const WindowFlow& flow) override {
    if constexpr (runs_on_host<Exec>) {
      flow_ = {placed(flow.x_transfer, 0), placed(flow.y_transfer, 1), placed(flow.z_transfer, 2)};
    } else {
      flow_ = uploads_.take(flow, cells_);
    }
  }

  void load(const WindowPhysics& physics) override {
    physics_.exchange = placed(physics.exchange, 3);
    physics_.emissions = placed(physics.emissions, 4);
    const Real* const rates = placed(physics.loss_rates, 5).data();
    for (Loss<Exec, Real>& loss : losses_) {
      if (!loss.daughter)
        loss.rates = Field<const Real**, Exec>(rates + sinks_[loss.tracer].loss_field.value_or(0) * cells_ * levels_,
                                               cells_, levels_);
    }
    if (convection_)
      physics.is_adjoint ? convection_->load_adjoint(*physics.drafts) : convection_->load(*physics.drafts);
    if (physics.is_adjoint && sensitivity_.size() == 0) sensitivity_ = Buffer<Real, Exec>(cells_ * tracers_);
    physics_.emission_sensitivity =
        physics.is_adjoint ? Field<Real**, Exec>(sensitivity_.data(), cells_, tracers_) : Field<Real**, Exec>();
    for (const Buffer<Real, Exec>* sums : {&decayed_, &lost_, &sensitivity_}) {
      staged_.assign(sums->size(), 0);
      sums->upload(exec_, staged_);
    }
  }

  void start_upload([[maybe_unused]] const WindowFlow& flow) override {
    if constexpr (!runs_on_host<Exec>) uploads_.start(flow);
  }

  int count_steps() override { return plan_.count_steps(exec_, state_.air_mass, flow_, *workspace_); }
  void step(int steps) override { plan_.step(exec_, state_, flow_, steps, physics_, *workspace_); }
  void step_back(int steps) override { plan_.step_back(exec_, state_, flow_, steps, physics_, *workspace_); }
  void step_air_back(int steps) override { plan_.step_back(exec_, {state_.air_mass}, flow_, steps, {}, *workspace_); }
  void wait() override { compat::fence(exec_, "geokos::transport::wait"); }

  std::vector<double> decayed(std::size_t tracer) override {
    return sums_of(decayed_, {tracer, sinks_[tracer].decay_rate > 0 ? 1U : 0U});
  }
  std::vector<double> lost(std::size_t tracer) override {
    return sums_of(lost_, {tracer, sinks_[tracer].loss_field ? 1U : 0U});
  }
  std::vector<double> emission_sensitivity() override { return sums_of(sensitivity_, {0, tracers_}); }
  [[nodiscard]] Traffic traffic() const override { return plan_.traffic(); }

 private:
  /// Plain decay comes in the middle of a step. Decay that feeds a daughter is a Loss.
  void prepare_sinks() {
    if (std::ranges::any_of(sinks_, [](const Sinks& each) { return each.decay_rate > 0; }))
      decayed_ = Buffer<Real, Exec>(cells_ * tracers_);
    if (std::ranges::any_of(sinks_, [](const Sinks& each) { return each.loss_field.has_value(); }))
      lost_ = Buffer<Real, Exec>(cells_ * tracers_);
    std::vector<double> rates;
    for (std::size_t n = 0; n < tracers_; ++n) {
      const Sinks& own = sinks_[n];
      const auto sums = [&](const Buffer<Real, Exec>& all) {
        return Field<Real*, Exec>(all.data() + n * cells_, cells_);
      };
      rates.push_back(own.daughter ? 0 : own.decay_rate);
      if (own.daughter && own.decay_rate > 0)
        losses_.push_back({n, own.decay_rate, {}, own.daughter, own.yield, sums(decayed_)});
      if (own.loss_field) losses_.push_back({n, 0, {}, {}, 1, sums(lost_)});
    }
    physics_.losses = losses_;
    if (std::ranges::none_of(rates, [](double rate) { return rate > 0; })) return;
    physics_.decay_rate = Field<const Real*, Exec>(copy(CellRows::of(rates, tracers_), decay_rates_), tracers_);
    physics_.decayed = Field<Real**, Exec>(decayed_.data(), cells_, tracers_);
  }

  std::vector<double> sums_of(const Buffer<Real, Exec>& all, ItemRange tracers) {
    if (tracers.count == 0) return {};
    staged_.resize(tracers.count * cells_);
    enqueue_copy(exec_, staged_.data(), all.data() + tracers.first * cells_, staged_.size() * sizeof(Real));
    wait();
    return {staged_.begin(), staged_.end()};
  }

  [[nodiscard]] std::size_t place_of(std::size_t index, std::size_t plane) const {
    return (plane * levels_ + index / cells_) * leading_ + index % cells_;
  }
  [[nodiscard]] std::vector<std::size_t> places_of(std::span<const Spot> spots, std::size_t first_plane) const {
    std::vector<std::size_t> places;
    for (const Spot& spot : spots) places.push_back(place_of(spot.index, first_plane + spot.tracer));
    return places;
  }

  /// Adds the values, or without any returns those at the places.
  std::vector<double> reach(const std::vector<std::size_t>& places, Values added) {
    std::vector<double> found(added.empty() ? places.size() : 0);
    if (places.empty()) return found;
    if (places_.size() < places.size()) {
      places_ = Buffer<std::size_t, Exec>(2 * places.size());
      values_ = Buffer<double, Exec>(places_.size());
    }
    places_.upload(exec_, places);
    values_.upload(exec_, added);
    Tasks(exec_, launch_)
        .each("geokos::transport::reach_scattered", places.size(), 1,
              ReachScattered<Real>{memory_.data(), places_.data(), values_.data(), !added.empty()});
    enqueue_copy(exec_, found.data(), values_.data(), found.size() * sizeof(double));
    wait();
    return found;
  }

  void set(std::size_t plane, Values values) {
    staged_.resize(leading_ * levels_);
    for (std::size_t k = 0; k < levels_; ++k) std::copy_n(&values[k * cells_], cells_, &staged_[k * leading_]);
    enqueue_copy(exec_, memory_.data() + plane * staged_.size(), staged_.data(), staged_.size() * sizeof(Real));
    wait();
  }

  void get(std::size_t plane, std::vector<double>& values) {
    const Real* from = memory_.data() + plane * leading_ * levels_;
    if (!runs_on_host<Exec>) {
      staged_.resize(leading_ * levels_);
      enqueue_copy(exec_, staged_.data(), from, staged_.size() * sizeof(Real));
      wait();
      from = staged_.data();
    }
    values.resize(cells_ * levels_);
    for (std::size_t k = 0; k < levels_; ++k) std::copy_n(from + k * leading_, cells_, &values[k * cells_]);
  }

  const Real* copy(const CellRows& values, Buffer<Real, Exec>& buffer) {
    if (buffer.size() != values.size()) buffer = Buffer<Real, Exec>(values.size());
    staged_.resize(runs_on_host<Exec> ? 0 : values.size());
    values.copy_to(runs_on_host<Exec> ? buffer.data() : staged_.data());
    buffer.upload(exec_, staged_);
    return buffer.data();
  }

  Field<const Real**, Exec> placed(const CellRows& values, std::size_t n) {
    const std::size_t rows = values.size() / cells_;
    if (rows == 0) return {};
    if (!runs_on_host<Exec> || values.whole.is_single != std::is_same_v<Real, float>)
      return Field<const Real**, Exec>(copy(values, copies_.at(n)), cells_, rows);
    return padded_field<const Real**, Exec>(static_cast<const Real*>(values.whole.data) + values.cells.first, cells_,
                                            values.row_length, rows);
  }

  Stream<Exec> stream_;  ///< of its own, because the default stream would wait for the uploads
  const Exec& exec_ = stream_.exec();
  TransferUploads<Exec, Real> uploads_;
  Launch launch_;
  std::vector<Sinks> sinks_;
  std::size_t cells_, leading_, levels_, tracers_, moments_, first_moment_;
  DistributedPlan<Exec, Real> plan_;
  Buffer<Real, Exec> memory_, decay_rates_, decayed_, lost_, sensitivity_;
  Buffer<std::size_t, Exec> places_;
  Buffer<double, Exec> values_;
  std::array<Buffer<Real, Exec>, 6> copies_;
  std::vector<Loss<Exec, Real>> losses_;
  std::vector<Real> staged_;
  std::vector<double> remainders_;
  State<Exec, Real> state_;
  Flow<Exec, Real> flow_;
  Physics<Exec, Real> physics_;
  std::optional<ConvectiveMixing<Exec, Real>> convection_;
  std::optional<Workspace<Exec>> workspace_;
};

}  // namespace

std::unique_ptr<HeldState> make_state(const HeldStateSetup& setup) {
  return with_backend(setup.backend, [&]<class Exec>(const Exec& /*exec*/) -> std::unique_ptr<HeldState> {
    if (setup.single_precision) return std::make_unique<HeldStateOn<Exec, float>>(setup);
    return std::make_unique<HeldStateOn<Exec, double>>(setup);
  });
}

void find_fluxes_by_zm(Backend backend, const Launch& launch, std::string_view preset, const Air& air,
                       const WindowWeather& weather, Drafts& drafts) {
  with_backend(backend, [&](const auto& exec) { find_fluxes_by_zm(exec, launch, preset, air, weather, drafts); });
}

}  // namespace geokos::transport
