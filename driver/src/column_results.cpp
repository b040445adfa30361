// The results of a scheme of columns as variables of a file.
#include "column_job.hpp"

namespace geokos::driver {

io::Header describe_column_results(const ColumnScheme& scheme, const Columns& input,
                                   const std::set<std::string>& names) {
  io::Header header = input.coordinates.header();
  const auto add = [&](const FieldInfo& row) -> io::Variable& {
    io::Variable& variable = header.variables.emplace_back(
        io::described(row.name, input.axes.of(row.extent).dimensions, row.units, row.long_name,
                      row.is_integer() ? io::Storage::int32 : io::Storage::float64));
    input.coordinates.label(variable);
    if (row.content == Content::level_index)
      variable.attributes["comment"] = "an index from 0, in the order of the levels here; -1 for none";
    return variable;
  };
  std::vector<std::string_view> inputs{"none"};
  for (const FieldInfo& row : scheme.fields()) {
    if (!row.is_input() && names.contains(concat(row.name))) add(row);
  }
  for (const FieldInfo& row : scheme.fields()) {
    if (!row.is_input()) continue;
    inputs.push_back(row.name);
    if (names.contains(concat(row.name)) && header.find(row.name) == nullptr) add(row);
  }
  io::set_flags(add(status_fields::fault), column_fault_names);
  io::set_flags(add(status_fields::input), inputs);
  add(status_fields::level);
  io::check_names_differ(input.origin, header);
  if (!input.names.empty()) header.attributes["column_names"] = io::join(input.names, ",");
  return header;
}

void write_column_results(io::Sink& sink, const io::Header& header, const Columns& input,
                          const ColumnResults& results) {
  const auto write = [&](const FieldInfo& row, const double* values, std::size_t leading) {
    io::ItemView(input.axes.of(row.extent))
        .write(sink, *header.find(row.name), results.columns, values, batch_strides(leading, input.grid.levels));
  };
  std::vector<double> widened(results.columns.count);
  for (const auto& array : results.layout.arrays) {
    const FieldInfo& row = array.info;
    if (header.find(row.name) == nullptr || input.coordinates.header().find(row.name) != nullptr) continue;
    if (row.is_input()) {
      write(row, input.sample(row, results.columns).data(), results.columns.count);
    } else if (row.is_integer()) {
      std::copy_n(results.array<int>(row.name), widened.size(), widened.begin());
      write(row, widened.data(), widened.size());
    } else {
      write(row, results.array(row.name), results.layout.leading);
    }
  }
  const auto write_status = [&](const FieldInfo& row, auto member) {
    std::ranges::transform(
        results.statuses, widened.begin(), [](auto value) { return static_cast<int>(value); }, member);
    write(row, widened.data(), widened.size());
  };
  write_status(status_fields::fault, &SchemeStatus::fault);
  write_status(status_fields::input, &SchemeStatus::input);
  write_status(status_fields::level, &SchemeStatus::level);
}

}  // namespace geokos::driver
