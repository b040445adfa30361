#pragma once
// The magnetic fields that are not among the sums of terms.hpp.

#include "geokos/gravity.hpp"
#include "self_check.hpp"

namespace geokos::gravity {

/// b_ee to b_nu, by the direct sum.
template <class Exec>
Columns sum_magnetic_gradients(const Exec& exec, const Model& model, std::span<const Point> magnetization,
                               std::span<const Point> stations, const Request& request);

using FieldsOfDensity = std::function<Result(const Properties&, const Request&)>;

/// total_field_anomaly along the request's directions, from the gravity tensor of each part of the magnetisation.
Result sum_along_directions(std::span<const Point> magnetization, const Request& request,
                            const FieldsOfDensity& fields_of);

}  // namespace geokos::gravity
