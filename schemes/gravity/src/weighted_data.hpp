#pragma once
// The data side of an inversion: the operator and the observations over their uncertainties, at this process's
// stations.

#include "algebra.hpp"
#include "geokos/gravity.hpp"

namespace geokos::gravity {

/// Multiplies data by their weights. Unlike a plain product, it hides the NaN of a datum that has no weight.
struct Weigh {
  const double* weights;
  double* values;
  GEOKOS_INLINE void operator()(std::size_t i, std::size_t /*row*/) const {
    values[i] = weights[i] == 0 ? 0 : weights[i] * values[i];
  }
};

template <class Exec>
class WeightedData : Algebra<Exec> {
  using Base = Algebra<Exec>;
  using typename Base::Numbers;

 public:
  /// The constructor is not collective over the ranks, but all the methods are.
  WeightedData(const Base& algebra, const Model& model, std::span<const Point> stations, const Observations& observed,
               std::span<const std::uint8_t> active, const Request& request, const Sharing& sharing)
      : Base(algebra),
        sharing_(sharing),
        own_(ItemRange{0, stations.size()}.piece(sharing.rank, sharing.size)),
        columns_(request.components.size()),
        map_(exec(), model, stations.subspan(own_.first, own_.count), request, {.active = active}),
        workspace_(exec(), map_.workspace_bytes()),
        scratch_(Base::zeros(size())) {
    // A trial product with mass in every active cell gives NaN at each station where a field is undefined.
    predict(this->upload(std::vector<double>(active.begin(), active.end())), scratch_);
    const std::vector<double> probe = this->download(scratch_);
    std::vector<double> weights(size());
    std::vector<double> targets(size());
    for (std::size_t n = 0; n < size(); ++n) {
      const double value = observed.values[n / own_.count][own_.first + n % own_.count];
      if (std::isnan(value)) continue;
      ++(std::isnan(probe[n]) ? undefined_ : used_);
      weights[n] = std::isnan(probe[n]) ? 0 : 1 / observed.uncertainties[n / own_.count][own_.first + n % own_.count];
      targets[n] = weights[n] * value;
    }
    weights_ = this->upload(weights);
    targets_ = this->upload(targets);
  }

  [[nodiscard]] std::size_t size() const { return own_.count * columns_; }
  [[nodiscard]] Method method() const { return map_.method(); }
  [[nodiscard]] double used() const { return total(used_); }
  [[nodiscard]] double undefined() const { return total(undefined_); }
  [[nodiscard]] double dot(const Numbers& a, const Numbers& b) const { return total(Base::dot(a, b)); }

  void forward(const Numbers& density, const Numbers& data) {
    sharing_.together([&] { predict(density, data); });
    this->tasks().each("geokos::gravity::weigh", size(), 1, Weigh{weights_.data(), data.data()});
  }

  void residual(const Numbers& density, const Numbers& data) {
    forward(density, data);
    Base::add(data, 1, -1, targets_);
  }

  void adjoint(const Numbers& data, const Numbers& gradient) {
    Base::add(scratch_, 0, 1, weights_, data);
    sharing_.together([&] {
      map_.adjoint(exec(), Field<const double**, Exec>(scratch_.data(), own_.count, columns_),
                   Field<double*, Exec>(gradient.data(), gradient.size()), workspace_);
    });
    if (sharing_.size == 1) return;
    std::vector<double> values = this->download(gradient);
    sharing_.sum(values);
    gradient.upload(exec(), values);
  }

 private:
  [[nodiscard]] const Exec& exec() const { return this->tasks().exec(); }
  [[nodiscard]] double total(double own) const {
    sharing_.sum({&own, 1});
    return own;
  }
  void predict(const Numbers& density, const Numbers& data) {
    map_.forward(exec(), {.density = Field<const double*, Exec>(density.data(), density.size())},
                 Field<double**, Exec>(data.data(), own_.count, columns_), workspace_);
  }

  const Sharing& sharing_;
  ItemRange own_;
  std::size_t columns_;
  Operator<Exec> map_;
  Workspace<Exec> workspace_;
  Numbers scratch_, weights_, targets_;
  double used_ = 0, undefined_ = 0;
};

}  // namespace geokos::gravity
