#include <algorithm>
#include <cmath>
#include <numeric>

#include "geokos/zm.hpp"
#include "harness.hpp"
#include "support/backends.hpp"
#include "support/errors.hpp"
#include "support/traps.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(ZmBadInput, EveryShape);

constexpr std::size_t victim = 36;  // a tropical column among others that convect

struct Damage {
  const char* field;
  std::size_t row;
  double value;
  const char* message;
};

Arrays all_but_the_victim(const Arrays& arrays) {
  std::vector<std::size_t> others(arrays.columns);
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + victim);
  return arrays.take(others);
}

bool is_blank(const Arrays& out, const std::string& name) {
  const std::vector<double> values = out.take({victim}).values.at(name);
  // The harness fills the results with a NaN of all bits, which is no sign that the scheme wrote them.
  return std::ranges::all_of(values, [](double value) {
    return (std::isnan(value) && std::bit_cast<std::uint64_t>(value) != ~std::uint64_t{0}) || value == -1;
  });
}

TYPED_TEST(ZmBadInput, ABadColumnIsNamedAndSpoilsNoOther) {
  const std::vector<Damage> damages{
      {"temperature", 40, NAN, "column 36, level 40: temperature is nan; expected a finite number"},
      {"temperature", 50, 25, "level 50: temperature is 25; expected 50 to 3000"},
      {"specific_humidity", 3, -2e-6, "level 3: specific_humidity is -2e-06; expected -1e-06 to 0.5"},
      {"pressure", 20, 100, "level 20: pressure is 100; expected pressures to rise towards the ground"},
      {"pressure", 0, 0, "level 0: pressure is 0"},
      {"interface_pressure", 51, HUGE_VAL, "level 51: interface_pressure is inf"},
      {"interface_pressure", 30, 100, "level 30: interface_pressure is 100"},
      {"height", 45, 9e4, "level 45: height is 90000; expected heights to fall"},
      {"interface_height", 0, NAN, "level 0: interface_height is nan"},
      {"surface_geopotential", 0, NAN, "column 36: surface_geopotential is nan"},
      {"boundary_layer_height", 0, -1, "boundary_layer_height is -1"},
      {"temperature_perturbation", 0, 300, "temperature_perturbation is 300"},
      {"land_fraction", 0, 100, "land_fraction is 100"},
  };
  for (const zm::Params& params : presets()) {
    const Arrays good = all_but_the_victim(run<SerialGpu>(params, global_case()));
    for (const Damage& damage : damages) {
      Arrays in = global_case();
      in.at(damage.field, victim, damage.row) = damage.value;
      const Arrays out = run<TypeParam>(params, in);
      for (const auto& status : {out.convection, out.evaporation, out.momentum, out.transport}) {
        EXPECT_THAT(zm::describe(status[victim], victim), ::testing::HasSubstr(damage.message));
        EXPECT_EQ(status[victim + 1].fault, zm::Fault::none);
      }
      for (const auto& entry : out.values) EXPECT_TRUE(is_blank(out, entry.first)) << entry.first;
      EXPECT_TRUE(same_bits(all_but_the_victim(out), good)) << damage.field;
    }
  }
}

TYPED_TEST(ZmBadInput, ASettingsOwnInputsAreNeededAndCheckedOnlyWithIt) {
  for (const char* name :
       {"previous_temperature", "previous_specific_humidity", "pressure_velocity", "eastward_wind"}) {
    Arrays in = global_case();
    in.at(name, victim, 40) = NAN;
    const Arrays out = run<TypeParam>(presets()[1], in);
    EXPECT_THAT(zm::describe(out.convection[victim], victim), ::testing::HasSubstr(concat(name, " is nan")));
    EXPECT_TRUE(is_blank(out, "mesoscale_heating") && is_blank(out, "cape_tendency"));
    EXPECT_EQ(run<TypeParam>(presets().back(), in).convection[victim].fault, zm::Fault::none);
    in.values.erase(name);
    EXPECT_ERROR(run<TypeParam>(presets()[1], in), name);
  }
}

TYPED_TEST(ZmBadInput, ASignallingNaNTrapsNeitherInTheCallNorInItsMessage) {
  Arrays in = global_case();
  in.at("temperature", victim, 40) = signalling_nan;
  Step<typename TypeParam::Exec> step({}, presets()[0], in, {.launch = {TypeParam::shape}});
  EXPECT_TRUE(with_traps([&] { step.run(); }));
  const zm::ColumnStatus status = step.results().convection[victim];
  zm::Params params;
  params.time_step = signalling_nan;
  EXPECT_TRUE(with_traps([&] {
    EXPECT_THAT(zm::describe(status, victim), ::testing::HasSubstr("temperature is nan"));
    EXPECT_ERROR(zm::check("the host", params, 51), "time_step is nan");
  }));
}

TYPED_TEST(ZmBadInput, ALaterProcessFailsAlone) {
  Arrays in = global_case();
  in.at("cloud_fraction", victim, 7) = 40;
  in.at("tracer_mixing_ratio", victim, 51 + 9) = NAN;
  in.at("northward_wind", victim + 1, 2) = NAN;
  const Arrays out = run<TypeParam>(presets().back(), in);
  EXPECT_EQ(out.convection[victim].fault, zm::Fault::none);
  EXPECT_EQ(out.momentum[victim].fault, zm::Fault::none);
  EXPECT_EQ(out.momentum[victim + 1].input, zm::Input::northward_wind);
  EXPECT_THAT(zm::describe(out.evaporation[victim], 0), ::testing::HasSubstr("level 7: cloud_fraction is 40"));
  EXPECT_THAT(zm::describe(out.transport[victim], 0),
              ::testing::HasSubstr("level 9, tracer 1: tracer_mixing_ratio is nan"));
  EXPECT_TRUE(is_blank(out, "surface_precipitation") && is_blank(out, "tracer_tendency"));
  EXPECT_FALSE(is_blank(out, "convective_heating") || is_blank(out, "eastward_wind_tendency"));
}

TYPED_TEST(ZmBadInput, TinyHumiditiesAreRaisedAndCounted) {
  Arrays raw = global_case();
  Arrays raised = raw;
  for (const auto& [level, humidity] : {std::pair{25, -1e-6}, {35, 0.0}, {36, 5e-13}}) {
    raw.at("specific_humidity", victim, level) = humidity;
    raised.at("specific_humidity", victim, level) = 1e-12;
  }
  const Arrays out = run<TypeParam>(presets().front(), raw);
  EXPECT_GT(out.at("cloud_base_mass_flux", victim), 0);
  EXPECT_EQ(out.convection[victim].fault, zm::Fault::none);
  EXPECT_EQ(out.convection[victim].raised_humidities, 3);
  EXPECT_TRUE(same_bits(out, run<TypeParam>(presets().front(), raised)));
}

TYPED_TEST(ZmBadInput, TheWrongLevelOrderIsRefusedInTheCallersIndices) {
  zm::Params params = presets().back();
  params.level_order = LevelOrder::ground_first;
  const zm::ColumnStatus status = run<TypeParam>(params, global_case()).convection[0];
  EXPECT_EQ(status.fault, zm::Fault::out_of_order);
  EXPECT_EQ(status.level, 50);
}

TYPED_TEST(ZmBadInput, AbsurdColumnsGiveFiniteResultsOrAStatus) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Arrays in = roughened(global_case(24), seed, 7.0 * (1 + seed));
    for (const zm::Params& params : presets(0)) {
      const Arrays out = run<TypeParam>(params, in);
      EXPECT_TRUE(same_bits(out, run<SerialGpu>(params, in)));
      EXPECT_GT(std::ranges::count(out.convection, zm::Fault::none, &zm::ColumnStatus::fault), 0) << "seed " << seed;
      for (const auto& [name, values] : out.values) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          ASSERT_TRUE(std::isfinite(values[i]) || out.convection[i % in.columns].fault != zm::Fault::none)
              << name << ", seed " << seed;
        }
      }
    }
  }
}

TYPED_TEST(ZmBadInput, ShapesAndParametersAreCheckedBeforeAnyWork) {
  using Exec = typename TypeParam::Exec;
  double memory = 0;
  Workspace<Exec> workspace(Exec(), 0);
  zm::ConvectionInputs<Exec> inputs;
  inputs.temperature = inputs.specific_humidity = inputs.pressure = inputs.interface_pressure =
      Field<double**, Exec>(&memory, 16, 72);
  const auto call = [&](const zm::Params& params) { zm::convect(Exec(), params, inputs, {}, {}, workspace); };
  EXPECT_ERROR(
      call({}),
      "geokos::zm::convect: interface_pressure has extents (16, 72); expected (columns, levels + 1) = (16, 73)");
  EXPECT_ERROR(call({.time_step = 0}), "time_step is 0; expected 0.001 to");
  EXPECT_ERROR(call({.top_active_level = 72}), "top_active_level is 72; expected 0 to levels - 1 = 71");
  EXPECT_ERROR(call({.constants = {.gravity = NAN}}), "constants.gravity is nan");
}

}  // namespace
}  // namespace geokos::test
