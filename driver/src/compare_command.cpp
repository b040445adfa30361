#include "geokos/driver.hpp"

namespace geokos::driver {
namespace {

using OtherArrays = std::map<std::string, io::Verbatim>;

const io::Verbatim* find_array(const OtherArrays& arrays, const std::string& name) {
  return arrays.contains(name) ? &arrays.at(name) : nullptr;
}

ExitCode compare_files(const Options& options, const Tolerance& tolerance) {
  const auto a = io::open_source(options.first_file);
  const auto b = io::open_source(options.second_file);
  const OtherArrays others_a = io::read_other_arrays(options.first_file, a->header());
  const OtherArrays others_b = io::read_other_arrays(options.second_file, b->header());
  std::vector<std::string> names = variable_names(a->header());
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  std::ranges::for_each(variable_names(b->header()), add);
  for (const OtherArrays* others : {&others_a, &others_b})
    std::ranges::for_each(*others, add, &OtherArrays::value_type::first);
  for (const std::string& name : options.fields) {
    if (std::ranges::count(names, name) == 0) fail("--fields: neither file has '", name, "'", io::suggest(name, names));
  }

  // Text may label an axis, as a coordinate does.
  const auto is_label = [&](const std::string& name) {
    return std::ranges::any_of(options.fields, [&](const std::string& field) {
      const io::Variable* variable = a->header().find(field);
      return variable != nullptr &&
             (std::ranges::count(variable->dimensions, name, &io::Dimension::name) > 0 ||
              (' ' + variable->text("coordinates") + ' ').find(' ' + name + ' ') != std::string::npos);
    });
  };
  std::vector<std::string> numbers;
  std::vector<FieldComparison> others;
  for (const std::string& name : names) {
    const io::Verbatim *in_a = find_array(others_a, name), *in_b = find_array(others_b, name);
    const bool is_wanted = options.fields.empty() || std::ranges::count(options.fields, name) > 0;
    if (is_wanted && in_a == nullptr && in_b == nullptr) {
      numbers.push_back(name);
    } else if (is_wanted || (in_a != nullptr && in_b != nullptr && is_label(name))) {
      others.push_back(compare_verbatim(name, in_a, in_b));
    }
  }
  Comparison comparison = compare(*a, *b, numbers, tolerance);
  comparison.fields.insert(comparison.fields.end(), others.begin(), others.end());
  if (auto& worst = comparison.worst_item) {
    worst->command = as_command({"run", options.first_file, "--item", concat(worst->number), "--set",
                                 concat("output.file=item_", worst->number, ".nc")});
  }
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
