#pragma once
// The operations round a survey that launch no kernel: files, maps, meshes and reliefs. They are for Python.

#include <functional>

#include "geokos/c/region.hpp"

namespace geokos::c {

struct HostCall {
  Arguments& arguments;
  std::function<std::optional<Region>(std::string_view name, const Shape& shape)> output;
  std::string& warning;

  /// The first axis is contiguous.
  void give(std::string_view name, const Shape& shape, const double* values) const {
    scatter(output(name, shape), values);
  }
  void give(std::string_view name, const std::vector<double>& values) const {
    give(name, {values.size()}, values.data());
  }
  /// As (N, row).
  template <std::size_t N>
  void give(std::string_view name, const std::vector<std::array<double, N>>& rows) const {
    give(name, {N, rows.size()}, reinterpret_cast<const double*>(rows.data()));
  }
};

void read_grid_file(const HostCall& call);
void read_mesh_file(const HostCall& call);
void read_model_file(const HostCall& call);
void read_survey_file(const HostCall& call);
void project_points(const HostCall& call);
void make_mesh_round(const HostCall& call);
void find_normal_gravity(const HostCall& call);
void overlay_terrain(const HostCall& call);

}  // namespace geokos::c
