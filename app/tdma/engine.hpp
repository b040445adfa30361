#pragma once
// Solves batches of plain arrays. engine.cpp is the only part of the driver that includes Kokkos.

#include <optional>

#include "geokos/core/backend.hpp"
#include "geokos/core/ranks.hpp"
#include "geokos/tdma/problem.hpp"

namespace geokos::app {

/// The arrays of a batch, each (system, row) in C order. The input buffer holds the first four; the output buffer holds
/// the solution and then a status per system.
struct SystemsLayout {
  std::size_t systems, rows;
  bool single_precision;
  bool one_matrix;  ///< the coefficients have only the rows

  [[nodiscard]] std::size_t array_bytes(bool is_coefficient) const {
    const std::size_t bytes = (is_coefficient && one_matrix ? 1 : systems) * rows * (single_precision ? 4 : 8);
    return (bytes / 256 + 1) * 256;
  }
  /// Of lower, diagonal, upper and rhs, in that order.
  [[nodiscard]] std::size_t input_offset(std::size_t index) const { return index * array_bytes(true); }
  [[nodiscard]] std::size_t input_bytes() const { return input_offset(3) + array_bytes(false); }
  [[nodiscard]] std::size_t status_offset() const { return array_bytes(false); }
  [[nodiscard]] std::size_t output_bytes() const { return status_offset() + systems * sizeof(tdma::Status); }
};

struct TdmaRun {
  Backend backend;
  Launch launch;
  bool periodic;
  tdma::Method method;
  SystemsLayout layout;                 ///< of a full batch
  std::optional<Ranks> sharing_rows{};  ///< the ranks across which the rows are cut; the run is then collective
};

/// Without the message buffers, which are small beside a batch.
std::size_t tdma_workspace_bytes(const TdmaRun& run);

BatchTimes run_tdma_batches(const TdmaRun& run, const BatchPlan& plan, tdma::Traffic& traffic);

}  // namespace geokos::app
