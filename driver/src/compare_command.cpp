#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

ExitCode compare_files(const Options& options, const Tolerance& tolerance) {
  const auto a = io::open_source(options.first_file);
  const auto b = io::open_source(options.second_file);
  std::vector<std::string> names = variable_names(a->header());
  for (const std::string& name : variable_names(b->header())) {
    if (a->header().find(name) == nullptr) names.push_back(name);
  }
  for (const std::string& name : options.fields) {
    if (std::ranges::find(names, name) == names.end())
      fail("--fields: neither file has '", name, "'", io::suggest(name, names));
  }
  for (const io::Source* file : {a.get(), b.get()}) {
    for (const std::string& name : options.fields.empty() ? file->header().left_out : std::vector<std::string>{})
      warn(concat(file->origin(), ": '", name, "' is not compared; only numbers are"));
  }
  const Comparison comparison = compare(*a, *b, options.fields.empty() ? names : options.fields, tolerance);
  print(comparison, options.json);
  return comparison.passed() ? ExitCode::done : ExitCode::different;
}

}  // namespace

Command plan_compare(const Options& options) {
  Config config = load_config(options);
  return {.execute = [options, tolerance = read_tolerance(config).value_or(Tolerance{})](const Ranks&) {
    return compare_files(options, tolerance);
  }};
}

}  // namespace geokos::driver
