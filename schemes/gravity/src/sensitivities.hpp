#pragma once
// The linear map from an inversion's unknowns to its data. Data are one component's at all stations, then the next's.

#include "algebra.hpp"
#include "geokos/gravity.hpp"
#include "terms.hpp"
#include "unknowns.hpp"

namespace geokos::gravity {

template <class Exec>
class Sensitivities {
 public:
  using Numbers = Buffer<double, Exec>;
  virtual ~Sensitivities() = default;
  [[nodiscard]] virtual Method method() const = 0;
  /// A datum is NaN if its field is undefined in an active cell whose value is not 0.
  virtual void forward(const Numbers& unknowns, const Numbers& data) = 0;
  virtual void adjoint(const Numbers& data, const Numbers& unknowns) = 0;
  /// Before the first adjoint: this datum's field is undefined.
  virtual void drop(std::size_t /*datum*/) {}
};

/// The part along one axis of the magnetisation that a susceptibility gives.
struct Induce {
  const double* susceptibility;
  Vector<double> for_one;
  Table<double> magnetization;
  GEOKOS_INLINE void operator()(std::size_t cell, std::size_t axis) const {
    magnetization(cell, axis) = susceptibility[cell] * (axis == 0 ? for_one[0] : axis == 1 ? for_one[1] : for_one[2]);
  }
};

/// By an Operator, which stores no matrix.
template <class Exec>
class ComputedSensitivities final : public Sensitivities<Exec> {
  using Numbers = Buffer<double, Exec>;

 public:
  ComputedSensitivities(const Tasks<Exec>& tasks, const Model& model, std::span<const Point> stations,
                        const Unknowns& unknowns, const Request& request)
      : tasks_(tasks),
        unknowns_(unknowns),
        stations_(stations.size()),
        columns_(request.components.size()),
        map_(tasks.exec(), model, stations, request, {.active = unknowns.active}),
        workspace_(tasks.exec(), map_.workspace_bytes()),
        induced_(unknowns.property == Property::susceptibility ? 3 * unknowns.cells() : 0) {}

  [[nodiscard]] Method method() const override { return map_.method(); }

  void forward(const Numbers& values, const Numbers& data) override {
    const std::size_t cells = unknowns_.cells();
    const Point& for_one = unknowns_.magnetizations[0];
    if (induced_.size() > 0)
      tasks_.each("geokos::gravity::induce", cells, 3,
                  Induce{values.data(), {for_one[0], for_one[1], for_one[2]}, {induced_.data(), cells}});
    Sources<Exec> sources;
    if (unknowns_.property == Property::density) {
      sources.density = Field<const double*, Exec>(values.data(), cells);
    } else {
      sources.magnetization =
          Field<const double**, Exec>(induced_.size() > 0 ? induced_.data() : values.data(), cells, 3);
    }
    map_.forward(tasks_.exec(), sources, Field<double**, Exec>(data.data(), stations_, columns_), workspace_);
  }

  void adjoint(const Numbers& data, const Numbers& values) override {
    const Field<const double**, Exec> residuals(data.data(), stations_, columns_);
    for (std::size_t part = 0; part < unknowns_.per_cell(); ++part) {
      const Field<double*, Exec> gradient(values.data() + part * unknowns_.cells(), unknowns_.cells());
      unknowns_.property == Property::density
          ? map_.adjoint(tasks_.exec(), residuals, gradient, workspace_)
          : map_.magnetic_adjoint(tasks_.exec(), residuals, unknowns_.magnetizations[part], gradient, workspace_);
    }
  }

 private:
  Tasks<Exec> tasks_;
  const Unknowns& unknowns_;
  std::size_t stations_, columns_;
  Operator<Exec> map_;
  Workspace<Exec> workspace_;
  Numbers induced_;
};

}  // namespace geokos::gravity
