#pragma once
// Gravity, its gradients and the magnetic field of rectangular prisms. docs/science/gravity.md has the conventions.

#include <memory>

#include "geokos/core/workspace.hpp"
#include "geokos/gravity/request.hpp"

namespace geokos::gravity {

/// The fields of a model, from host arrays to host arrays. It allocates, and waits for `exec`.
///
/// A method other than the direct sum is checked against it at a sample of stations. If it misses the tolerance it is
/// tightened; failing that, `automatic` takes the next fastest, and a named method throws. So does one that does not
/// apply. The call is collective over `sharing`; the fields are those of the whole model, at the stations given.
template <class Exec>
Result compute(const Exec& exec, const Model& model, const Properties& properties, std::span<const Point> stations,
               const Request& request = {}, const Sharing& sharing = {});

/// The density and the magnetization of the cells, where the kernels can read them.
template <class Exec>
struct Sources {
  Field<const double*, Exec> density{};         ///< [kg m-3] (cell)
  Field<const double**, Exec> magnetization{};  ///< [A m-1] (cell, 3)
};

/// How an Operator is prepared.
struct OperatorOptions {
  /// 0 for each cell that is to count as empty. None does if there are no flags.
  std::span<const std::uint8_t> active{};
  /// Whether it will be applied many times. The FFT then keeps its kernels' spectra, if they fit in `keep_bytes`.
  bool reused = true;
  std::size_t keep_bytes = 1'000'000'000;
  /// Whether the caller checks the products against the direct sum, as `compute` does. The tree is then faster, and may
  /// miss the tolerance where all stations are far from the model.
  bool checked = false;
};

/// The linear map from the cells' properties to the fields at the stations, for one geometry, without its matrix.
/// It chooses its accuracy from the tolerance, but does not check it. Products are enqueued on `exec`, allocate nothing
/// and do not wait.
template <class Exec>
class Operator {
 public:
  /// Keeps no reference to its arguments. Throws, with the reason, if the method does not apply, and for magnetic
  /// gradients and the directions of borehole data.
  Operator(const Exec& exec, const Model& model, std::span<const Point> stations, const Request& request = {},
           const OperatorOptions& options = {});
  Operator(Operator&&) noexcept;
  Operator& operator=(Operator&&) noexcept;
  ~Operator();

  [[nodiscard]] Method method() const;
  [[nodiscard]] std::size_t workspace_bytes() const;

  /// `fields` is (station, component), in the request's order; NaN where a field is undefined. In either
  /// product, a `checkpoint` takes the place of the request's.
  void forward(const Exec& exec, const Sources<Exec>& sources, const Field<double**, Exec>& fields,
               Workspace<Exec>& workspace, const std::function<void()>& checkpoint = {}) const;

  /// The transpose of the map from density, so no component may be magnetic. `residuals` is (station, component), and
  /// must be 0 where a field is undefined; `gradient` is (cell).
  void adjoint(const Exec& exec, const Field<const double**, Exec>& residuals, const Field<double*, Exec>& gradient,
               Workspace<Exec>& workspace, const std::function<void()>& checkpoint = {}) const;

  /// The transpose of the map from s to the magnetization s x `along`. All components must be magnetic.
  void magnetic_adjoint(const Exec& exec, const Field<const double**, Exec>& residuals, const Point& along,
                        const Field<double*, Exec>& gradient, Workspace<Exec>& workspace,
                        const std::function<void()>& checkpoint = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace geokos::gravity
