// What ZM adds to the driver of columns: presets, settings that follow from the input, and a summary of its own.
#pragma once

#include "geokos/driver/column_scheme.hpp"
#include "geokos/zm/info.hpp"
#include "geokos/zm/params.hpp"

namespace geokos::driver {

class ZmScheme final : public ColumnScheme {
 public:
  explicit ZmScheme(Config& config);

  zm::Params params;

  // In inputs.cpp.
  void choose_fields() override;
  void adapt_to(Columns& input, Config& config) override;
  [[nodiscard]] std::size_t fewest_levels() const override { return params.top_active_level + 1; }
  // In engine.cpp, the only part of the driver that includes Kokkos.
  [[nodiscard]] ColumnKernels kernels(const Columns& input) const override;
  // In summary.cpp.
  [[nodiscard]] std::string explain(const SchemeStatus& status, std::size_t column) const override;
  void start_summary() override { totals_ = {}; }
  void add_to_summary(const Columns& input, const ColumnResults& results) override;
  [[nodiscard]] bool summarises(const FieldInfo& result) const override;
  void summarise(const Columns& input, const Ranks& ranks, Report& report) const override;

 private:
  struct Totals {
    double raised_values, raised_columns, lifted, convecting, raining, rain, largest_rain, largest_cape;
    std::string rows;  ///< a line for each column, whose cells are separated by tabs
  };

  std::vector<int> tracer_is_dry_;
  Totals totals_{};
};

}  // namespace geokos::driver
