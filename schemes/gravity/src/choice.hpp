#pragma once
// What a request needs, which methods apply to it, and what each would cost.

#include <numbers>

#include "summation.hpp"

namespace geokos::gravity {

/// [nT for each A m-1] A magnetic field over its sum.
inline constexpr double nanotesla = vacuum_permeability / (4 * std::numbers::pi) * 1e9;

/// How a field is made from the sums: it is their weighted total, in the field's own units.
struct Combination {
  int count = 0;
  int sums[9]{};
  double factors[9]{};
};
/// A magnetic gradient has no sums.
Combination combination_for(Component component, const Point& main_field);

/// Whether each station measures the component along a direction of its own.
inline bool is_directed(Component component, const Request& request) {
  return component == Component::total_field_anomaly && !request.directions.empty();
}

/// Throws if the request, the model or the stations are bad.
Problem make_problem(const Model& model, std::span<const Point> stations, const Request& request,
                     const OperatorOptions& options);

struct Estimate {
  Method method;
  double seconds;       ///< on one core, roughly; infinite if the method does not apply
  std::string refusal;  ///< why it does not
};

/// `sources` counts the cells and nodes that have weight. The estimate does not depend on the back end or the threads,
/// so that all choose alike.
struct SourceCounts {
  std::size_t cells, nodes;
};
Estimate estimate(Method method, const Problem& problem, const SourceCounts& sources, const std::string& why_no_fft);

/// The methods to try, the fastest first. Throws if the one requested does not apply.
std::vector<Estimate> rank_methods(Method requested, const Problem& problem, const SourceCounts& sources,
                                   const std::string& why_no_fft, const Sharing& sharing = {});

}  // namespace geokos::gravity
