// from_cpp COLUMNS LEVELS: Held and Suarez's forcing, from and to raw arrays in the working folder.

#include <fstream>
#include <map>
#include <vector>

#include "held_suarez.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test, with the message
  using namespace geokos;
  using Exec = Kokkos::Serial;
  const std::vector<std::string> words(argv, argv + argc);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Grid grid{std::stoul(words.at(1)), std::stoul(words.at(2))};

  std::map<std::string, std::vector<double>> arrays;
  HeldSuarez::Fields<Exec> fields;
  decltype(fields)::for_each(fields, [&](const FieldInfo& row, auto& field) {
    std::vector<double>& values = arrays[std::string(row.name)];
    values.resize(grid.columns * grid.rows(row.extent));
    std::ifstream(concat(row.name, ".in"))
        .read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(8 * values.size()));
    wrap_field(field, values.data(), row, grid, grid.columns);
  });

  std::vector<SchemeStatus> statuses(grid.columns);
  Workspace<Exec> workspace(Exec(), workspace_bytes<HeldSuarez>(Exec(), grid.columns, grid.levels));
  run<HeldSuarez>(Exec(), {.friction_time = 43200}, fields, Field<SchemeStatus*, Exec>(statuses.data(), grid.columns),
                  workspace);
  for (const auto& [name, values] : arrays) {
    std::ofstream(name + ".out")
        .write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(8 * values.size()));
  }
}
