#pragma once

#include "geokos/driver/column_scheme.hpp"

namespace geokos::driver {

/// Reads the keys of the input and the results, which all schemes of columns share.
JobOpener configure_columns(const std::shared_ptr<ColumnScheme>& scheme, Config& config);

/// The input's coordinates, these results and inputs, and the status.
io::Header describe_column_results(const ColumnScheme& scheme, const Columns& input,
                                   const std::set<std::string>& names);
void write_column_results(io::Sink& sink, const io::Header& header, const Columns& input, const ColumnResults& results);

}  // namespace geokos::driver
