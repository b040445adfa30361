#pragma once
// Solves batches of plain arrays. engine.cpp is the only part of the driver that includes Kokkos.

#include <optional>

#include "geokos/tdma/problem.hpp"
#include "systems.hpp"

namespace geokos::driver {

/// A batch of systems. Each array is (system, row) in C order.
struct SystemsLayout : BatchLayout {
  /// With `shared`, the systems have one matrix, whose coefficients have only the rows.
  SystemsLayout(std::size_t own_rows, bool single, bool shared, bool with_condition)
      : rows(own_rows), single_precision(single), one_matrix(shared) {
    for (const FieldInfo& row : tdma_fields) {
      if (!row.is_required() && !with_condition) continue;
      const std::size_t real_bytes = single ? sizeof(float) : sizeof(double);
      arrays.push_back({row, row.axes() == "system" ? io::Shape{} : io::Shape{rows},
                        row.is_integer() ? sizeof(tdma::Status) : real_bytes,
                        shared && row.is_input() && row.name != "rhs"});
    }
  }
  void hold(std::size_t count) { make_room(systems = count); }

  std::size_t systems = 0, rows;
  bool single_precision, one_matrix;
};

struct TdmaRun {
  Backend backend;
  Launch launch;
  bool periodic;
  tdma::Method method;
  tdma::Singular singular;
  SystemsLayout layout;                 ///< of a full batch
  std::optional<Ranks> sharing_rows{};  ///< the ranks across which the rows are cut; the run is then collective
};

/// Without the message buffers, which are small beside a batch.
std::size_t tdma_workspace_bytes(const TdmaRun& run);

BatchTimes run_tdma_batches(const TdmaRun& run, const BatchPlan& plan, tdma::Traffic& traffic);

}  // namespace geokos::driver
