#pragma once
// The data side of an inversion: the sensitivities and the observations over their uncertainties, at this process's
// stations. A regional trend is projected out of both, which fits it without a penalty.

#include "sensitivities.hpp"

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
  /// The constructor is not collective over the ranks, but all the methods are. `map` is for the stations in `own`.
  WeightedData(const Base& algebra, Sensitivities<Exec>& map, ItemRange own, const Observations& observed,
               const Unknowns& unknowns, const Sharing& sharing)
      : Base(algebra),
        sharing_(sharing),
        own_(own),
        components_(observed.values.size()),
        map_(map),
        scratch_(Base::zeros(size())) {
    // A trial product with mass in every active cell gives NaN at each station where a field is undefined.
    std::vector<double> ones(unknowns.reference.size());
    for (std::size_t n = 0; n < ones.size(); ++n) ones[n] = unknowns.active[n % unknowns.cells()];
    map_.forward(this->upload(ones), scratch_);
    const std::vector<double> probe = this->download(scratch_);
    std::vector<double> weights(size());
    std::vector<double> targets(size());
    for (std::size_t n = 0; n < size(); ++n) {
      if (std::isnan(probe[n])) map_.drop(n);
      const double value = observed.values[n / own_.count][own_.first + n % own_.count];
      if (std::isnan(value)) continue;
      ++(std::isnan(probe[n]) ? undefined_ : used_);
      weights[n] = std::isnan(probe[n]) ? 0 : 1 / observed.uncertainties[n / own_.count][own_.first + n % own_.count];
      targets[n] = weights[n] * value;
    }
    weights_ = this->upload(weights);
    targets_ = this->upload(targets);
  }

  [[nodiscard]] std::size_t size() const { return own_.count * components_; }
  [[nodiscard]] double used() const { return total(used_); }
  [[nodiscard]] double undefined() const { return total(undefined_); }
  [[nodiscard]] double dot(const Numbers& a, const Numbers& b) const { return total(Base::dot(a, b)); }
  [[nodiscard]] const Numbers& weights() const { return weights_; }

  /// A trend of one component, which has the length 1 once it is weighted.
  struct TrendShape {
    std::size_t component;
    Trend trend;
    Numbers weighted;
  };
  /// They are orthogonal.
  [[nodiscard]] const std::vector<TrendShape>& shapes() const { return shapes_; }

  /// Call it once, with all stations. A slope that they cannot tell, such as that across a single line, is left out.
  void fit_regional(Regional regional, std::span<const Point> stations) {
    if (regional == Regional::none) return;
    Trend level{0, 0};
    for (const Point& at : stations) level.easting += at[0], level.northing += at[1];
    level.easting /= static_cast<double>(stations.size()), level.northing /= static_cast<double>(stations.size());
    const std::vector<double> weights = this->download(weights_);
    for (std::size_t c = 0; c < components_; ++c) {
      for (int term = 0; term < (regional == Regional::plane ? 3 : 1); ++term) {
        Trend trend = level;
        (term == 0 ? trend.value : term == 1 ? trend.east_slope : trend.north_slope) = 1;
        std::vector<double> values(size());
        for (std::size_t s = 0; s < own_.count; ++s)
          values[c * own_.count + s] = weights[c * own_.count + s] * trend.at(stations[own_.first + s]);
        add_shape({c, trend, this->upload(values)});
      }
    }
    no_trends_.assign(components_, level);
  }

  /// The trends that best fit what these values leave of the observations.
  std::vector<Trend> trends(const Numbers& values) {
    std::vector<Trend> found = no_trends_;
    if (found.empty()) return found;
    const Numbers left = Base::zeros(size());
    predict(values, left);
    Base::add(left, -1, 1, targets_);
    for (const TrendShape& shape : shapes_) add_trend(found[shape.component], dot(shape.weighted, left), shape.trend);
    return found;
  }

  void forward(const Numbers& values, const Numbers& data) {
    predict(values, data);
    remove_trends(data);
  }

  /// Predicted less observed.
  void residual(const Numbers& values, const Numbers& data) {
    predict(values, data);
    Base::add(data, 1, -1, targets_);
    remove_trends(data);
  }

  void adjoint(const Numbers& data, const Numbers& gradient) {
    Base::add(scratch_, 0, 1, data);
    remove_trends(scratch_);
    Base::add(scratch_, 0, 1, weights_, scratch_);
    sharing_.together([&] { map_.adjoint(scratch_, gradient); });
    if (sharing_.size == 1) return;
    std::vector<double> values = this->download(gradient);
    sharing_.sum(values);
    gradient.upload(this->tasks().exec(), values);
  }

 private:
  [[nodiscard]] double total(double own) const {
    sharing_.sum({&own, 1});
    return own;
  }
  void predict(const Numbers& values, const Numbers& data) {
    sharing_.together([&] { map_.forward(values, data); });
    this->tasks().each("geokos::gravity::weigh", size(), 1, Weigh{weights_.data(), data.data()});
  }
  void remove_trends(const Numbers& data) const {
    for (const TrendShape& shape : shapes_) Base::add(data, 1, -dot(shape.weighted, data), shape.weighted);
  }

  static void add_trend(Trend& sum, double factor, const Trend& trend) {
    sum.value += factor * trend.value, sum.east_slope += factor * trend.east_slope,
        sum.north_slope += factor * trend.north_slope;
  }
  void add_shape(TrendShape shape) {
    const double before = dot(shape.weighted, shape.weighted);
    for (const TrendShape& earlier : shapes_) {
      const double overlap = dot(earlier.weighted, shape.weighted);
      Base::add(shape.weighted, 1, -overlap, earlier.weighted);
      add_trend(shape.trend, -overlap, earlier.trend);
    }
    const double left = dot(shape.weighted, shape.weighted);
    if (left <= 1e-8 * before) return;
    Base::add(shape.weighted, 0, 1 / std::sqrt(left), shape.weighted);
    const Trend unscaled = std::exchange(shape.trend, Trend{shape.trend.easting, shape.trend.northing});
    add_trend(shape.trend, 1 / std::sqrt(left), unscaled);
    shapes_.push_back(std::move(shape));
  }

  const Sharing& sharing_;
  ItemRange own_;
  std::size_t components_;
  Sensitivities<Exec>& map_;
  Numbers scratch_, weights_, targets_;
  double used_ = 0, undefined_ = 0;
  std::vector<TrendShape> shapes_;
  std::vector<Trend> no_trends_;
};

}  // namespace geokos::gravity
