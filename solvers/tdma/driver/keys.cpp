#include "keys.hpp"

#include <algorithm>

namespace geokos::driver {

TdmaSettings::TdmaSettings(Config& config)
    : method(config.enumerated({"tdma.method", "a thread for each system, or a team"}, tdma::method_names,
                               tdma::Method::thomas)),
      singular(config.enumerated({"tdma.singular", "whether a singular system fails, or has its last unknown set to 0"},
                                 tdma::singular_names, tdma::Singular::fail)),
      cut_rows(config.choice({"tdma.partition", "what MPI ranks split"}, {"systems", "rows"}, "systems") == "rows"),
      periodic(config.flag({"tdma.periodic", "whether the ends are joined", "", "the file's attribute, else false"})),
      single_precision(read_single_precision(config)),
      file(config.input_path({"input.file", "a file of systems"})),
      row_dimension_(config.text({"input.row_dimension", "the file's dimension along a system", "", "found"})) {
  config.choice({"input.case", "a generated step of diffusion, in place of a file"}, {"diffusion"});
  size_ = tdma::DiffusionCase{
      static_cast<std::size_t>(config.integer(Key{"input.systems", "how many the case has"}.unrecorded(), 0,
                                              100'000'000'000, size_.systems)),
      static_cast<std::size_t>(config.integer(Key{"input.rows", "of each of the case's systems"}.unrecorded(), 0,
                                              2'000'000'000, size_.rows)),
      periodic.value_or(false)};
  for (std::size_t n = 0; n < system_arrays.size(); ++n)
    variable_names_.at(n) = config.text(variable_key(system_arrays.at(n))).value_or(concat(system_arrays.at(n)));
  fields = config.choices(fields_key("solution and status"), {"all", "solution", "status", "condition"});
  with_condition = fields && std::ranges::count(*fields, "condition") > 0;
  if (fields && std::ranges::count(*fields, "all") > 0)
    fields = with_condition ? std::optional(Config::Names{"solution", "status", "condition"}) : std::nullopt;
  if (cut_rows && with_condition)
    config.reject("output.fields", "holds 'condition', which needs whole systems; expected tdma.partition = 'systems'");
  config.resolve("output.fields", fields.value_or(Config::Names{"solution", "status"}));
  if (cut_rows && method == tdma::Method::team)
    config.reject("tdma.method",
                  "is 'team', which needs whole systems; expected 'thomas', or tdma.partition = 'systems'");
}

SystemsInput TdmaSettings::open_input(Config& config) const {
  require_one_input(config, !file.empty(), config.has("input.case"), "diffusion");
  for (const char* key : {"input.systems", "input.rows"}) {
    if (!file.empty() && config.has(key)) config.reject(key, "applies only to the built-in case; remove it");
  }
  if (!file.empty()) return {io::open_netcdf(file), variable_names_, row_dimension_.value_or("")};
  for (const std::string_view name : system_arrays) {
    if (config.has(variable_key(name).name)) config.reject("input.variables", "applies only to files; remove it");
  }
  if (row_dimension_) config.reject("input.row_dimension", "applies only to files; remove it");
  config.resolve("input.systems", static_cast<std::int64_t>(size_.systems));
  config.resolve("input.rows", static_cast<std::int64_t>(size_.rows));
  return {diffusion_case(size_), variable_names_};
}

bool TdmaSettings::is_periodic(const SystemsInput& input, Config& config) const {
  const io::Attributes& attributes = input.source().header().attributes;
  bool result = periodic.value_or(false);
  if (!periodic && attributes.contains("periodic")) {
    const std::vector<double> numbers = attributes.numbers("periodic");
    if (numbers.size() != 1 || (numbers[0] != 0 && numbers[0] != 1)) {
      const std::string found =
          numbers.size() == 1 ? concat(numbers[0]) : concat("'", attributes.text("periodic").value_or("a list"), "'");
      fail(input.source().origin(), ": the attribute periodic is ", found,
           "; expected the number 0 or 1, or the key tdma.periodic");
    }
    result = numbers[0] == 1;
  }
  config.resolve("tdma.periodic", result);
  return result;
}

}  // namespace geokos::driver
