// Budgets and limits that follow from the equations. tests/command compares the scheme with CAM.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "geokos/zm.hpp"
#include "harness.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(ZmPhysics, EveryShape);

constexpr Constants earth;

double mass(const Arrays& in, std::size_t column, std::size_t k) {
  return (in.at("interface_pressure", column, k + 1) - in.at("interface_pressure", column, k)) / earth.gravity;
}

double count_positive(const Arrays& out, const std::string& name) {
  return static_cast<double>(
      std::count_if(out.values.at(name).begin(), out.values.at(name).end(), [](double x) { return x > 0; }));
}

void expect_closed_budgets(const Arrays& in, const Arrays& out) {
  for (std::size_t i = 0; i < in.columns; ++i) {
    const auto total = [&](const std::string& name, std::size_t first_row = 0) {
      double sum = 0;
      for (std::size_t k = 0; k < in.levels; ++k) sum += mass(in, i, k) * out.at(name, i, first_row + k);
      return sum;
    };
    // Round-off, on fluxes of up to 1e-2 kg m-2 s-1 of water, 1e4 W m-2 and 1 N m-2.
    const double moistening = total("convective_moistening") + out.at("column_condensate_detrainment", i);
    EXPECT_NEAR(moistening + out.at("convective_precipitation", i), 0, 1e-16);
    EXPECT_NEAR(total("convective_heating") + earth.vaporisation_heat * total("convective_moistening"), 0, 1e-10);
    EXPECT_NEAR(total("eastward_wind_tendency"), 0, 1e-14);
    EXPECT_NEAR(total("tracer_tendency", 2 * in.levels), 0, 1e-17);  // the moist tracer
  }
}

TYPED_TEST(ZmPhysics, ConservesWaterEnergyMomentumAndTracersOnAnyGrid) {
  for (const std::size_t levels : {10, 32, 137}) {
    const Arrays in = global_case(levels);
    for (zm::Params params : presets(levels)) {
      params.layers_below_launch = 0;  // the lowest of ten layers is the only moist one
      const Arrays out = run<TypeParam>(params, in);
      EXPECT_GT(count_positive(out, "convective_precipitation"), 3);
      expect_closed_budgets(in, out);
    }
  }
}

TYPED_TEST(ZmPhysics, MassFluxIsInverseToTheAdjustmentTime) {
  zm::Params params = presets().back();
  params.time_step = 1;  // so that the limit on emptying a layer is far away
  const Arrays fast = run<TypeParam>(params, global_case());
  params.adjustment_time *= 2;
  const Arrays slow = run<TypeParam>(params, global_case());
  EXPECT_GT(count_positive(fast, "cloud_base_mass_flux"), 10);
  for (std::size_t i = 0; i < fast.columns; ++i)
    EXPECT_EQ(fast.at("cloud_base_mass_flux", i), 2 * slow.at("cloud_base_mass_flux", i));
}

TYPED_TEST(ZmPhysics, LeavesAUniformTracerUniform) {
  Arrays in = global_case();
  for (double& ratio : in.values["tracer_mixing_ratio"]) ratio = 0.25;
  in.values.erase("tracer_insoluble_fraction");
  const Arrays out = run<TypeParam>(presets().front(), in);
  EXPECT_GT(count_positive(out, "cloud_base_mass_flux"), 10);
  for (const double tendency : out.values.at("tracer_tendency")) ASSERT_EQ(tendency, 0);
}

TYPED_TEST(ZmPhysics, SuppressesOnlyCloudsInsideTheBoundaryLayer) {
  Arrays in = global_case();
  for (double& depth : in.values["boundary_layer_height"]) depth = 9000;
  zm::Params params = presets().back();
  const Arrays free = run<TypeParam>(params, in);
  params.suppress_inside_boundary_layer = true;
  const Arrays out = run<TypeParam>(params, in);
  for (std::size_t i = 0; i < in.columns; ++i) {
    const double top = free.at("cloud_top_level", i);
    const bool inside = top >= 0 && in.at("height", i, static_cast<std::size_t>(top)) < 9000;
    EXPECT_EQ(out.at("cloud_base_mass_flux", i), inside ? 0 : free.at("cloud_base_mass_flux", i));
  }
  EXPECT_GT(count_positive(out, "cloud_base_mass_flux"), 0);
  EXPECT_LT(count_positive(out, "cloud_base_mass_flux"), count_positive(free, "cloud_base_mass_flux"));
}

// Real columns hardly ever evaporate more in a downdraft than has fallen so far, so this plume is made by hand.
TYPED_TEST(ZmPhysics, PrecipitationFluxStopsAtZero) {
  using Exec = typename TypeParam::Exec;
  const Grid grid{.columns = 1, .levels = 3};
  const double unit_mass = earth.gravity;
  std::map<std::string_view, std::vector<double>> given{
      {"temperature", {290, 290, 290}},
      {"pressure", {9e4, 9e4, 9e4}},
      {"interface_pressure", {0, unit_mass, 2 * unit_mass, 3 * unit_mass}},
      {"cloud_fraction", {1, 1, 1}},  // so that nothing evaporates
      {"precipitation_production", {1e-3, -3e-3, 4e-3}},
      {"convective_precipitation", {2e-3}}};
  std::multimap<std::string_view, decltype(to_device<Exec>(given[""]))> memory;
  const auto provide = [&](const FieldInfo& info, auto& field) {
    given[info.name].resize(grid.levels + 1);  // zeros elsewhere, which is also a good status
    double* const data = memory.emplace(info.name, to_device<Exec>(given[info.name]))->second.data();
    wrap_field(field, reinterpret_cast<decltype(field.data())>(data), info, grid, 1);
  };
  zm::EvaporationInputs<Exec> inputs;
  zm::Plume<Exec> plume;
  zm::EvaporationOutputs<Exec> outputs;
  inputs.for_each(inputs, provide);
  plume.for_each(plume, provide);
  outputs.for_each(outputs, provide);
  Workspace<Exec> workspace(Exec(), zm::workspace_bytes(Exec(), 1, grid.levels, {TypeParam::shape}));
  zm::evaporate(Exec(), {}, inputs, plume, outputs, workspace, {TypeParam::shape});
  EXPECT_THAT(to_host(memory.find("precipitation_flux")->second),
              ::testing::Pointwise(::testing::DoubleNear(1e-15), {0.0, 1e-3, 0.0, 4e-3}));
}

TYPED_TEST(ZmPhysics, UsesTheHostsConstants) {
  // Twice the gravity over half the heights leaves the geopotential, and so the undilute CAPE, as it was.
  zm::Params params = presets().front();
  Arrays in = global_case();
  const Arrays on_earth = run<TypeParam>(params, in);
  params.constants.gravity *= 2;
  for (const char* name : {"height", "interface_height", "boundary_layer_height"}) {
    for (double& height : in.values[name]) height /= 2;
  }
  const Arrays heavier = run<TypeParam>(params, in);
  EXPECT_EQ(heavier.values.at("cape"), on_earth.values.at("cape"));
  EXPECT_NE(heavier.values.at("cloud_base_mass_flux"), on_earth.values.at("cloud_base_mass_flux"));
}

}  // namespace
}  // namespace geokos::test
