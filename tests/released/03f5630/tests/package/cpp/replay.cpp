// replay COLUMNS LEVELS TIME_STEP TOP_ACTIVE_LEVEL: convection, from and to raw arrays in the working folder.

#include <geokos/zm.hpp>

#include <fstream>
#include <map>
#include <vector>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that fails the test, with the message
  using namespace geokos;
  using Exec = Kokkos::Serial;
  const std::vector<std::string> words(argv, argv + argc);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Grid grid{std::stoul(words.at(1)), std::stoul(words.at(2))};
  zm::Params params = zm::Params::cam6();
  params.time_step = std::stod(words.at(3));
  params.top_active_level = std::stoi(words.at(4));

  std::map<std::string, std::vector<char>> arrays;
  const auto bind = [&]<class View>(const FieldInfo& info, View& field) {
    std::vector<char>& bytes = arrays[std::string(info.name)];
    bytes.resize(grid.columns * grid.rows(info.extent) * sizeof(typename View::value_type));
    std::ifstream(concat(info.name, ".in")).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    wrap_field(field, reinterpret_cast<typename View::value_type*>(bytes.data()), info, grid, grid.columns);
  };
  zm::ConvectionInputs<Exec> inputs;
  zm::Plume<Exec> plume;
  zm::ConvectionOutputs<Exec> outputs;
  decltype(inputs)::for_each(inputs, bind);
  decltype(plume)::for_each(plume, bind);
  decltype(outputs)::for_each(outputs, bind);

  Workspace<Exec> workspace(Exec(), zm::workspace_bytes(Exec(), grid.columns, grid.levels));
  zm::convect(Exec(), params, inputs, plume, outputs, workspace);
  for (const auto& [name, bytes] : arrays)
    std::ofstream(name + ".out").write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
}
