#pragma once
// Radiances of satellite sounders, their derivatives, and retrievals. docs/science/rtm.md has the science.

#include <memory>

#include "geokos/core/array.hpp"
#include "geokos/core/workspace.hpp"
#include "geokos/rtm/crtm.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::rtm {

/// Contiguous values in C order, as (profile, middle, inner). An extent of 0 leaves out `inner`, or both.
template <class Exec, class Value>
Array<Value, Exec> c_order_array(Value* values, std::size_t profiles, std::size_t middle = 0, std::size_t inner = 0) {
  const auto step = static_cast<std::ptrdiff_t>(std::max<std::size_t>(inner, 1));
  const auto row = static_cast<std::ptrdiff_t>(std::max<std::size_t>(middle, 1)) * step;
  const int rank = inner > 0 ? 3 : middle > 0 ? 2 : 1;
  return {values, rank, {profiles, middle, inner}, {row, step, 1}};
}

/// An instrument's channels, packed for `Exec`.
///
/// Arrays have any strides. Their axes are the profile and then those of `input_infos` or `result_infos`. An input may
/// have 1 along an axis over which it is shared; a pressure, emissivity or observation error of rank 1 is shared by the
/// profiles. With CRTM's coefficients, results by level have one more value, and lie on the interfaces. Each call
/// checks shapes (throwing geokos::Error), enqueues its work on `exec` and returns, without allocating or fencing. Host
/// threads may share a plan of the `fast` method, each with its own instance and workspace.
template <class Exec>
class Plan {
 public:
  using In = Array<const double, Exec>;
  using Out = Array<double, Exec>;

  /// What every call takes. The extent of `status` is the number of profiles.
  struct Batch {
    Profiles<In> profiles;
    Results<Out> results;
    Array<Status, Exec> status;
  };

  /// Keeps no reference to its arguments.
  Plan(const Exec& exec, const Coefficients& coefficients, const Options& options = {});
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Positions among the coefficients' channels, in the order of the arrays.
  [[nodiscard]] const std::vector<std::size_t>& channels() const;
  [[nodiscard]] std::size_t predictor_count() const;
  /// Which inputs a call needs, and which it can use.
  [[nodiscard]] const Uses& input_uses() const;
  /// For up to this many profiles: enough for `forward`, or with `derivatives` for any call but `retrieve`.
  [[nodiscard]] std::size_t workspace_bytes(std::size_t profiles, std::size_t levels, bool derivatives = false) const;

  void forward(const Exec& exec, const Batch& batch, Workspace<Exec>& workspace) const;

  /// Also the derivatives of the brightness temperatures, as (profile, channel) or (profile, channel, level).
  void jacobian(const Exec& exec, const Batch& batch, const Variables<Out>& jacobians,
                Workspace<Exec>& workspace) const;

  /// Also `change` (profile, channel) = K `increments`, which are shaped as the inputs; those left out are 0.
  void tangent_linear(const Exec& exec, const Batch& batch, const Variables<In>& increments, const Out& change,
                      Workspace<Exec>& workspace) const;

  /// Also `gradients` = K' `weights` (profile, channel). They are overwritten, not added to.
  void adjoint(const Exec& exec, const Batch& batch, const In& weights, const Variables<Out>& gradients,
               Workspace<Exec>& workspace) const;

  /// A 1D-Var of each profile, from `observed_brightness_temperature` and `observation_error`. The batch's results are
  /// those of the background. Unlike the other calls, this one allocates on the host, and waits for `exec` at each
  /// step.
  void retrieve(const Exec& exec, const Batch& batch, const BackgroundErrors& errors, const Analysis<Out>& analysis,
                Workspace<Exec>& workspace) const;
  [[nodiscard]] std::size_t retrieval_workspace_bytes(std::size_t profiles, std::size_t levels) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace geokos::rtm
