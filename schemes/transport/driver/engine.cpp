#include "engine.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "geokos/core/dispatch.hpp"
#include "geokos/transport/convection.hpp"
#include "geokos/transport/remainder.hpp"
#include "transfer_uploads.hpp"

namespace geokos::driver {
namespace {

template <class Exec, class Real>
class TransportStateOn final : public TransportState {
 public:
  explicit TransportStateOn(const TransportStateSetup& setup)
      : cells_(setup.run.cells()),
        leading_(padded_leading(cells_)),
        levels_(setup.run.levels()),
        tracers_(setup.decay_rates.size()),
        moments_(moment_count(setup.options.advection)),
        first_moment_(1 + (setup.keeps_remainder ? 2 : 1) * tracers_),
        plan_(exec_, globe_of(setup.run), levels_, setup.options),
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
      convection_.emplace(exec_, setup.options.launch, globe_of(setup.run).areas(), levels_, tracers_,
                          setup.run.gravity);
      physics_.then = [this](double seconds) { convection_->run(state_, seconds, *workspace_); };
    }
    workspace_.emplace(
        exec_, std::max(plan_.workspace_bytes(exec_, tracers_), convection_ ? convection_->workspace_bytes() : 0));
    if (std::ranges::none_of(setup.decay_rates, [](double rate) { return rate > 0; })) return;
    physics_.decay_rate = Field<const Real*, Exec>(copy(io::Reals::of(setup.decay_rates), decay_rates_), tracers_);
    decayed_ = Buffer<Real, Exec>(cells_ * tracers_);
    physics_.decayed = Field<Real**, Exec>(decayed_.data(), cells_, tracers_);
  }

  void set_air(std::span<const double> mass) override { set(0, mass); }
  void get_air(std::vector<double>& mass) override { get(0, mass); }

  void set_tracer(std::size_t tracer, std::span<const double> ratios) override {
    set(1 + tracer, ratios);
    if (state_.remainder.size() == 0) return;
    remainders_.resize(ratios.size());
    std::ranges::transform(ratios, remainders_.begin(),
                           [](double ratio) { return transport::RoundedRatio::of(ratio).remainder; });
    set(1 + tracers_ + tracer, remainders_);
  }

  void get_tracer(std::size_t tracer, std::vector<double>& ratios) override {
    get(1 + tracer, ratios);
    if (state_.remainder.size() == 0) return;
    get(1 + tracers_ + tracer, remainders_);
    std::ranges::transform(ratios, remainders_, ratios.begin(), std::plus<>());
  }

  [[nodiscard]] std::size_t moments() const override { return moments_; }
  void set_moment(std::size_t tracer, std::size_t moment, std::span<const double> values) override {
    set(first_moment_ + moment * tracers_ + tracer, values);
  }
  void get_moment(std::size_t tracer, std::size_t moment, std::vector<double>& values) override {
    get(first_moment_ + moment * tracers_ + tracer, values);
  }

  void load(const WindowInputs& inputs) override {
    if constexpr (runs_on_host<Exec>) {
      flow_ = {placed(inputs.x_transfer, 0), placed(inputs.y_transfer, 1), placed(inputs.z_transfer, 2)};
    } else {
      flow_ = uploads_.take(inputs, cells_);
    }
    physics_.exchange = placed(inputs.exchange, 3);
    physics_.emissions = placed(inputs.emissions, 4);
    if (convection_) convection_->load(*inputs.drafts);
    staged_.assign(decayed_.size(), 0);
    decayed_.upload(exec_, staged_);
  }

  int advance(const std::function<void()>& checkpoint,
              const std::function<std::optional<WindowInputs>()>& following) override {
    const int steps = plan_.advance(exec_, state_, flow_, physics_, *workspace_, checkpoint);
    if constexpr (!runs_on_host<Exec>) {
      if (const std::optional<WindowInputs> next = following()) uploads_.start(*next);
    }
    wait();
    return steps;
  }

  std::vector<double> decayed() override {
    const std::vector<Real> by_cell = decayed_.download(exec_);
    std::vector<double> sums(tracers_);
    for (std::size_t n = 0; n < by_cell.size() / cells_; ++n)
      sums[n] =
          static_cast<double>(std::accumulate(by_cell.begin() + n * cells_, by_cell.begin() + (n + 1) * cells_, 0.0L));
    return sums;
  }

 private:
  void wait() const { compat::fence(exec_, "geokos::driver::transport"); }

  void set(std::size_t plane, std::span<const double> values) {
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

  static bool is_of_our_type(const io::Reals& values) { return values.is_single == std::is_same_v<Real, float>; }

  const Real* copy(const io::Reals& values, Buffer<Real, Exec>& buffer) {
    if (buffer.size() != values.size) buffer = Buffer<Real, Exec>(values.size);
    staged_.resize(is_of_our_type(values) ? 0 : values.size);
    for (std::size_t i = 0; i < staged_.size(); ++i) staged_[i] = static_cast<Real>(values[i]);
    buffer.upload(exec_, {staged_.empty() ? static_cast<const Real*>(values.data) : staged_.data(), values.size});
    return buffer.data();
  }

  Field<const Real**, Exec> placed(const io::Reals& values, std::size_t n) {
    if (values.size == 0) return {};
    const bool is_usable = runs_on_host<Exec> && is_of_our_type(values);
    return Field<const Real**, Exec>(is_usable ? static_cast<const Real*>(values.data) : copy(values, copies_.at(n)),
                                     cells_, values.size / cells_);
  }

  Stream<Exec> stream_;  ///< of its own, because the default stream would wait for the uploads
  const Exec& exec_ = stream_.exec();
  TransferUploads<Exec, Real> uploads_;
  std::size_t cells_, leading_, levels_, tracers_, moments_, first_moment_;
  transport::Plan<Exec, Real> plan_;
  Buffer<Real, Exec> memory_, decay_rates_, decayed_;
  std::array<Buffer<Real, Exec>, 5> copies_;
  std::vector<Real> staged_;
  std::vector<double> remainders_;
  transport::State<Exec, Real> state_;
  transport::Flow<Exec, Real> flow_;
  transport::Physics<Exec, Real> physics_;
  std::optional<transport::ConvectiveMixing<Exec, Real>> convection_;
  std::optional<Workspace<Exec>> workspace_;
};

}  // namespace

std::unique_ptr<TransportState> make_state(const TransportStateSetup& setup) {
  return with_backend(setup.backend, [&]<class Exec>(const Exec& /*exec*/) -> std::unique_ptr<TransportState> {
    if (setup.single_precision) return std::make_unique<TransportStateOn<Exec, float>>(setup);
    return std::make_unique<TransportStateOn<Exec, double>>(setup);
  });
}

void find_fluxes_by_zm(Backend backend, const Launch& launch, std::string_view preset, const transport::Air& air,
                       const transport::WindowWeather& weather, transport::Drafts& drafts) {
  with_backend(backend,
               [&](const auto& exec) { transport::find_fluxes_by_zm(exec, launch, preset, air, weather, drafts); });
}

}  // namespace geokos::driver
