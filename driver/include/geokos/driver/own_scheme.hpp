// Gives the command a scheme that geokos/scheme.hpp describes. geokos_add_schemes writes the `main` that calls this.
#pragma once

#include "geokos/driver/column_kernels.hpp"
#include "geokos/scheme.hpp"

namespace geokos::driver {

/// Gives the column driver a scheme that is declared with GEOKOS_KEYS and GEOKOS_FIELDS.
template <class Physics>
class OwnScheme final : public ColumnScheme {
 public:
  explicit OwnScheme(Config& config)
      : ColumnScheme(Physics::name, {Process::of<typename Physics::template Fields<void>>(Physics::name)}) {
    config.read_table(name, keys_);
    require_double_precision(config, name);
  }

  [[nodiscard]] ColumnKernels kernels(const Columns& input) const override {
    const auto bytes = [](const auto& exec, const Grid& grid, const Launch& launch) {
      return workspace_bytes<Physics>(exec, grid.columns, grid.levels, launch);
    };
    const auto step = [keys = keys_, order = input.order]<class Exec>(const ColumnBatch<Exec>& batch) {
      Field<SchemeStatus*, Exec> status;
      batch.wrap(status, status_name(Physics::name));
      run<Physics>(batch.exec, keys, batch.template fields<typename Physics::template Fields<Exec>>(Physics::name),
                   status, batch.workspace, order, batch.launch);
    };
    return column_kernels(bytes, [step](const auto& /*exec*/) { return step; });
  }

 private:
  typename Physics::Keys keys_;
};

/// All of the `main` of geokos with these schemes more. `sources` is a digest of their code.
template <class... Physics>
int run_program_with(const std::string& name, const std::string& sources, const char* data_folder, int argc,
                     char** argv) {
  Program extended = built_in_program();
  extended.name = name;
  extended.data_folder = data_folder;
  extended.identity += " with " + sources;
  (extended.schemes.push_back(
       column_scheme([](Config& config) { return std::make_shared<OwnScheme<Physics>>(config); })),
   ...);
  return run_program(std::move(extended), argc, argv);
}

}  // namespace geokos::driver
