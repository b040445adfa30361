// The C interface, in a host that has started Kokkos itself. Python's tests try its refusals and results at length.

#include <geokos.h>
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <span>

#include "geokos/core/dispatch.hpp"
#include "support/backends.hpp"
#include "support/recorder.hpp"
#include "support/threads.hpp"
#include "support/traps.hpp"

namespace geokos::test {
namespace {

using ::testing::HasSubstr;
using List = std::vector<geokos_argument>;

class Context {
 public:
  explicit Context(const List& settings = {})
      : code(geokos_context_create(settings.data(), settings.size(), &handle)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { geokos_context_destroy(handle); }

  int call(const char* operation, const List& list, const geokos_plan* plan = nullptr) const {
    return geokos_call(handle, operation, plan, list.data(), list.size());
  }
  [[nodiscard]] std::string message() const { return geokos_message(handle); }

  geokos_context* handle = nullptr;
  int code;
};

template <class Exec>
geokos_argument backend_setting() {
  static const std::string backend(name(backend_of<Exec>()));
  return geokos_text("backend", backend.c_str());
}

template <class Exec>
geokos_argument placed(const geokos_argument& array) {
  return runs_on_host<Exec> ? array : geokos_on_device(array);
}

/// Each system is -x[i-1] + 2 x[i] - x[i+1] = (1, 0, 1), whose solution is all ones.
List three_rows(const geokos_argument& solution) {
  return {geokos_number("lower", -1), geokos_number("diagonal", 2), geokos_number("upper", -1), solution};
}

/// Warm, moist columns, each a little warmer than the last, with all that convection needs.
class Tropics {
 public:
  static constexpr int columns = 19, levels = 30;

  explicit Tropics(double sea) {
    for (int i = 0; i < columns; ++i) {
      for (int k = 0; k <= levels; ++k) {
        const double edge = 600.0 * (levels - k), z = edge - 300;
        const std::array row{std::max(sea + 0.1 * i - 0.0068 * z, 198.0),
                             0.019 * std::exp(-z / 2500 - z * z / 8e7),
                             101'000 * std::exp(-z / 7800),
                             z,
                             101'000 * std::exp(-edge / 7800),
                             edge};
        for (std::size_t n = 0; n < row.size(); ++n) plane(n)[i + k * columns] = row.at(n);
      }
    }
    std::size_t n = 0;
    const auto add = [&](std::initializer_list<const char*> names, int rows) {
      for (const char* name : names)
        list.push_back(geokos_field(name, GEOKOS_FLOAT64, plane(n++), columns, rows, columns));
    };
    add({"temperature", "specific_humidity", "pressure", "height"}, levels);
    add({"interface_pressure", "interface_height", "updraft_mass_flux", "downdraft_mass_flux"}, levels + 1);
    add({"convective_heating", "convective_moistening", "condensate_detrainment", "updraft_entrainment",
         "updraft_detrainment", "downdraft_entrainment", "precipitation_production"},
        levels);
    list.push_back(geokos_vector("convective_precipitation", GEOKOS_FLOAT64, plane(n), columns));
    n = 0;
    for (const char* name : {"status", "launch_level", "cloud_top_level", "downdraft_top_level"})
      list.push_back(geokos_vector(name, GEOKOS_INT32, &integers.at(columns * n++), columns));
  }

  double* plane(std::size_t n) { return &reals.at(n * columns * (levels + 1)); }

  std::vector<double> reals = std::vector<double>(16 * columns * (levels + 1));
  std::vector<int> integers = std::vector<int>(4 * columns);
  List list{geokos_number("time_step", 1800), geokos_number("surface_geopotential", 0),
            geokos_number("boundary_layer_height", 700), geokos_number("temperature_perturbation", 0),
            geokos_number("land_fraction", 0)};
};

GEOKOS_KERNEL_SUITE(CInterface, EveryBackend);

TYPED_TEST(CInterface, SolvesInTheBackEndsOwnMemoryAndLeavesThePadding) {
  using Exec = typename TypeParam::Exec;
  const Context context({backend_setting<Exec>()});
  ASSERT_EQ(context.code, GEOKOS_OK) << context.message();
  const auto x = to_device<Exec, double>({1, 1, 7, 0, 0, 7, 1, 1, 7});
  ASSERT_EQ(
      context.call("tdma_solve", three_rows(placed<Exec>(geokos_field("solution", GEOKOS_FLOAT64, x.data(), 2, 3, 3)))),
      GEOKOS_OK)
      << context.message();
  EXPECT_THAT(to_host(x), ::testing::Pointwise(::testing::DoubleEq(), {1, 1, 7, 1, 1, 7, 1, 1, 7}));
}

TYPED_TEST(CInterface, HostArraysGiveSerialsBitsWhenCopiesAreAllowed) {
  Tropics expected(300), found(300);
  ASSERT_EQ(Context().call("zm_convect", expected.list), GEOKOS_OK);
  const Context context({backend_setting<typename TypeParam::Exec>(), geokos_text("copy", "all")});
  ASSERT_EQ(context.call("zm_convect", found.list), GEOKOS_OK) << context.message();
  EXPECT_GT(expected.plane(15)[0], 0);
  EXPECT_EQ(found.reals, expected.reals);
  EXPECT_EQ(found.integers, expected.integers);
}

TYPED_TEST(CInterface, AHostAddressIsNotTakenForTheDevices) {
  const Context context({backend_setting<typename TypeParam::Exec>()});
  std::array<double, 3> x{1, 0, 1};
  EXPECT_EQ(
      context.call("tdma_solve", three_rows(geokos_on_device(geokos_vector("solution", GEOKOS_FLOAT64, x.data(), 3)))),
      GEOKOS_BAD_INPUT);
  EXPECT_THAT(context.message(), HasSubstr("on the device"));
  EXPECT_EQ(x[1], 0);
}

TYPED_TEST(CInterface, AHostWithTrapsGetsCodesForSignallingNaNsAndOverflows) {
  const Context context({backend_setting<typename TypeParam::Exec>(), geokos_text("copy", "all")});
  const auto code_of = [&](const char* operation, const List& list, const geokos_plan* plan = nullptr) {
    int code = -1;
    EXPECT_TRUE(with_traps([&] { code = context.call(operation, list, plan); }));
    return code;
  };
  for (std::size_t input = 0; input < 6; ++input) {
    Tropics tropics(300);
    tropics.plane(input)[40] = signalling_nan;
    EXPECT_EQ(code_of("zm_convect", tropics.list), GEOKOS_ITEMS_FAILED);
  }
  Tropics tropics(300);
  tropics.list[0] = geokos_number("time_step", signalling_nan);
  EXPECT_EQ(code_of("zm_convect", tropics.list), GEOKOS_BAD_INPUT);

  std::array<float, 3> x{1, 0, 1};
  List list = three_rows(geokos_vector("solution", GEOKOS_FLOAT32, x.data(), 3));
  list[1] = geokos_number("diagonal", 1e300);
  EXPECT_EQ(code_of("tdma_solve", list), GEOKOS_ITEMS_FAILED);
}

using CHost = KernelTest<void>;

TEST_F(CHost, ARepeatedCallNeitherAllocatesNorFences) {
  const Context context;
  Tropics tropics(300);
  expect_no_allocation_or_global_fence([&] { EXPECT_EQ(context.call("zm_convect", tropics.list), GEOKOS_OK); });
}

TEST_F(CHost, ThreadsWithTheirOwnContextsRunAtOnce) {
  const std::array<Context, 2> contexts;
  std::array<Tropics, 2> found{Tropics(300), Tropics(302)}, expected{Tropics(300), Tropics(302)};
  for (const Tropics& tropics : expected) ASSERT_EQ(contexts[0].call("zm_convect", tropics.list), GEOKOS_OK);
  run_at_once(2, [&](unsigned i) {
    for (int round = 0; round < 50; ++round) {
      EXPECT_EQ(contexts.at(i).call("zm_convect", found.at(i).list), GEOKOS_OK);
      EXPECT_EQ(found.at(i).reals, expected.at(i).reals);
    }
  });
}

TEST_F(CHost, ABadColumnIsNamedInTheCallersBase) {
  const Context context({geokos_number("index_base", 1)});
  Tropics tropics(300);
  tropics.plane(0)[2 + 5 * Tropics::columns] = NAN;
  EXPECT_EQ(context.call("zm_convect", tropics.list), GEOKOS_ITEMS_FAILED);
  EXPECT_THAT(context.message(), HasSubstr("1 of 19 columns failed; column 3"));
  EXPECT_THAT(context.message(), HasSubstr("level 6"));
  EXPECT_THAT(std::span(tropics.integers).first(4), ::testing::ElementsAre(0, 0, 1, 0));
}

TEST_F(CHost, AnArrayThatDoesNotFitIsCopiedOnlyOnRequest) {
  const std::array<float, 3> rhs{1, 0, 1};
  std::array<double, 3> x{};
  List list = three_rows(geokos_vector("solution", GEOKOS_FLOAT64, x.data(), 3));
  list.push_back(geokos_vector("rhs", GEOKOS_FLOAT32, rhs.data(), 3));
  const Context strict, lenient({geokos_text("copy", "inputs")});
  EXPECT_EQ(strict.call("tdma_solve", list), GEOKOS_BAD_INPUT);
  EXPECT_THAT(strict.message(),
              HasSubstr("rhs is an array of float32; expected an array of float64, or a context with copy"));
  EXPECT_EQ(lenient.call("tdma_solve", list), GEOKOS_OK);
  EXPECT_DOUBLE_EQ(x[1], 1);
  EXPECT_GT(geokos_copy_seconds(lenient.handle), 0);
}

TEST_F(CHost, NullsAndWrongNamesGetCodes) {
  const Context context, unmade({geokos_text("backend", "seriel")});
  EXPECT_EQ(unmade.code, GEOKOS_BAD_INPUT);
  EXPECT_EQ(unmade.call("tdma_solve", {}), GEOKOS_BAD_INPUT);
  EXPECT_THAT(unmade.message(), HasSubstr("did you mean 'serial'"));
  EXPECT_EQ(geokos_context_create(nullptr, 0, nullptr), GEOKOS_BAD_INPUT);
  EXPECT_EQ(geokos_call(nullptr, "tdma_solve", nullptr, nullptr, 0), GEOKOS_BAD_INPUT);
  EXPECT_EQ(geokos_call(context.handle, nullptr, nullptr, nullptr, 0), GEOKOS_BAD_INPUT);
  EXPECT_EQ(geokos_call(context.handle, "tdma_solve", nullptr, nullptr, 4), GEOKOS_BAD_INPUT);
  EXPECT_EQ(context.call("tdma_solve", three_rows(geokos_vector("solution", GEOKOS_FLOAT64, nullptr, 3))),
            GEOKOS_BAD_INPUT);
  EXPECT_THAT(context.message(), HasSubstr("solution is a null pointer"));
  EXPECT_EQ(context.call("rtm_forward", {}), GEOKOS_BAD_INPUT);
  EXPECT_THAT(context.message(), HasSubstr("the plan is missing; expected rtm"));
}

TEST_F(CHost, TheHostsKokkosIsNeverEnded) {
  {
    const Context context;
    EXPECT_EQ(geokos_finalize(), GEOKOS_BAD_INPUT);
  }
  EXPECT_EQ(geokos_finalize(), GEOKOS_OK);
  EXPECT_TRUE(Kokkos::is_initialized());
}

TEST_F(CHost, ACheckpointStopsALaunchOfColumns) {
  const Context context;
  geokos_set_checkpoint(context.handle, [](void* /*data*/) { return 1; }, nullptr);
  Tropics tropics(300);
  EXPECT_EQ(context.call("zm_convect", tropics.list), GEOKOS_INTERRUPTED);
  EXPECT_EQ(tropics.plane(15)[Tropics::columns - 1], 0);
  geokos_set_checkpoint(context.handle, nullptr, nullptr);
  EXPECT_EQ(context.call("zm_convect", tropics.list), GEOKOS_OK);
  EXPECT_GT(tropics.plane(15)[Tropics::columns - 1], 0);
}

TEST_F(CHost, ACheckpointStopsALongCallDuringWhichTheContextIsBusy) {
  struct Seen {
    const Context context;
    int code = GEOKOS_OK;
  } seen;
  const auto stop = [](void* data) {
    Seen& own = *static_cast<Seen*>(data);
    own.code = own.context.call("tdma_solve", {});
    return 1;
  };
  geokos_set_checkpoint(seen.context.handle, stop, &seen);
  const std::array<double, 6> prism{0, 1, 0, 1, -2, -1};
  const std::array<double, 3> station{};
  double g_z = 7;
  EXPECT_EQ(seen.context.call("gravity_compute",
                              {geokos_field("prisms", GEOKOS_FLOAT64, prism.data(), 1, 6, 1),
                               geokos_field("stations", GEOKOS_FLOAT64, station.data(), 1, 3, 1),
                               geokos_number("density", 1), geokos_vector("g_z", GEOKOS_FLOAT64, &g_z, 1)}),
            GEOKOS_INTERRUPTED);
  EXPECT_EQ(seen.code, GEOKOS_BUSY);
  EXPECT_EQ(g_z, 7);
}

}  // namespace
}  // namespace geokos::test
