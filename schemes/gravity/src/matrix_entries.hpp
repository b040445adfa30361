#pragma once
// Makes the entries of a stored matrix.

#include "geokos/core/tasks.hpp"
#include "unknowns.hpp"

namespace geokos::gravity {

/// `entries` is (column, row). Each of a cell's values has an equal share of its columns, which begins with the cells
/// of `cell_at`. The entry of a datum that is undefined is NaN. It waits for the instance.
template <class Exec>
void fill_matrix(const Tasks<Exec>& tasks, const Model& model, std::span<const Point> stations,
                 const Unknowns& unknowns, const Request& request, std::vector<int> cell_at,
                 const Table<float>& entries);

}  // namespace geokos::gravity
