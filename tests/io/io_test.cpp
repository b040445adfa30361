#include <fstream>
#include <numbers>
#include <numeric>

#include "geokos/io/checksum.hpp"
#include "geokos/io/items.hpp"
#include "geokos/io/memory.hpp"
#include "geokos/io/text.hpp"
#include "geokos/io/units.hpp"
#include "support/errors.hpp"

namespace geokos::io {
namespace {

TEST(Memory, TheLimitIsTheLeastOfTheControlGroupsAbove) {
  const std::filesystem::path root = ::testing::TempDir() + concat("geokos-groups-", getpid());
  const auto write = [&](const std::string& path, const char* text) {
    create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  };
  write("proc/self/cgroup", "0::/slurm/job/step");
  EXPECT_EQ(control_group_limit(root), HUGE_VAL);
  write("sys/fs/cgroup/slurm/job/step/memory.max", "max");
  write("sys/fs/cgroup/slurm/job/memory.max", "4000");
  write("sys/fs/cgroup/slurm/memory.max", "9000");
  write("sys/fs/cgroup/slurm/other/memory.max", "1");
  EXPECT_EQ(control_group_limit(root), 4000);
  write("proc/self/cgroup", "5:cpu,cpuacct:/slurm/other\n4:memory:/slurm/a:b\n0::/");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/memory/slurm/a:b/memory.limit_in_bytes", "3000");
  EXPECT_EQ(control_group_limit(root), 3000);
  remove_all(root);
}

// Stored files depend on this hash of no bytes.
TEST(Checksum, IsXxh3) { EXPECT_EQ(checksum({}), 0x2d06800538d394c2); }

TEST(Items, AnyRangeIsReadFromAnyOrderOfAxes) {
  // (tracer, time, level, latitude, longitude), holding each element's own index.
  const Variable variable{"v", {{"tracer", 2}, {"time", 2}, {"level", 3}, {"latitude", 3}, {"longitude", 4}}};
  std::vector<double> indices(element_count(variable.shape()));
  std::iota(indices.begin(), indices.end(), 0);
  MemoryDataset source("source");
  source.add(variable, indices);
  constexpr std::size_t items = 24;
  constexpr std::size_t leading = 25;
  const ItemView view({variable.dimensions, {2, 0}});
  const Strides strides{1, {leading, 3 * leading}};

  for (std::size_t first = 0; first < items; ++first) {
    for (std::size_t count = 0; first + count <= items; ++count) {
      std::vector<double> batch(leading * 6, -1);
      view.read(source, variable, {first, count}, batch.data(), strides);
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const std::size_t item = first + i % leading;
        const std::size_t row = i / leading;
        const std::size_t index = row / 3 * 72 + item / 12 * 36 + row % 3 * 12 + item % 12;
        ASSERT_EQ(batch[i], i % leading < count ? static_cast<double>(index) : -1) << first << " + " << count;
      }
    }
  }

  MemoryDataset copy("copy", source.header());
  std::vector<double> batch(leading * 6);
  for (std::size_t piece = 0; piece < 5; ++piece) {
    view.read(source, variable, ItemRange{0, items}.piece(piece, 5), batch.data(), strides);
    view.write(copy, variable, ItemRange{0, items}.piece(piece, 5), batch.data(), strides);
  }
  EXPECT_EQ(copy.read_all(variable), indices);
}

TEST(Items, AVariableMayTurnItsAxesAndLackSome) {
  const Variable variable{"v", {{"level", 11}, {"member", 1}, {"x", 13}}};
  std::vector<double> indices(element_count(variable.shape()));
  std::iota(indices.begin(), indices.end(), 0);
  MemoryDataset source("source");
  source.add(variable, indices);
  const ItemAxes axes{{{"time", 2}, {"x", 13}, {"level", 11}}, {2}};
  const auto view = ItemView::of(variable, axes);
  ASSERT_TRUE(view.has_value());
  std::vector<double> batch(std::size_t{24} * 9);
  view->cut({2, 9}).read(source, variable, {1, 24}, batch.data(), Strides::c_order({9}), {2, 1});
  for (std::size_t i = 0; i < batch.size(); ++i)
    ASSERT_EQ(batch[i], 2 * ((2 + i % 9) * 13 + (1 + i / 9) % 13) + 1) << i;
  EXPECT_FALSE(ItemView::of({"v", {{"level", 13}, {"x", 11}}}, axes));
  EXPECT_FALSE(ItemView::of({"v", {{"", 11}, {"", 13}}}, axes));
}

TEST(Items, AShapeThatOverflowsIsRefused) { EXPECT_ERROR(element_count({1ULL << 40, 1ULL << 40}), "too large"); }

TEST(Units, CommonSpellingsConvert) {
  const auto in_si = [](double value, const char* from, const char* to) {
    return conversion(from, to).value_or(Conversion{0, -1})(value);
  };
  for (const char* speed : {"m/s", "m s**-1", "m s^-1", "m.s-1"}) EXPECT_EQ(in_si(3, speed, "m s-1"), 3);
  for (const char* geopotential : {"m2/s2", "m**2 s**-2", "m^2/s^2", "J/kg"})
    EXPECT_EQ(in_si(3, geopotential, "m2 s-2"), 3);
  for (const char* celsius : {"degC", "°C", "degrees_Celsius", "deg C"}) EXPECT_EQ(in_si(0, celsius, "K"), 273.15);
  for (const char* pressure : {"hPa", "mb", "millibars"}) EXPECT_EQ(in_si(850, pressure, "Pa"), 85'000);
  EXPECT_EQ(in_si(1000, "g/kg", "kg kg-1"), 1);
  EXPECT_EQ(in_si(50, "%", "1"), 0.5);
}

TEST(Units, EverySpellingOfTheFirstReleaseKeepsItsMeaning) {
  struct Spellings {
    const char *to, *names;
    double scale = 1;
  };
  for (const auto& [to, names, scale] : std::initializer_list<Spellings>{
           {"K", "kelvin,kelvins,degK,degreeK,degreesK,°K,C,celsius,degreeC,degreesC,degreeCelsius,degreesCelsius"},
           {"Pa", "pascal,pascals,N m-2,pa"},
           {"Pa", "hpa,HPA,hectopascal,hectopascals,mb,mbar,millibar", 100},
           {"m", "metre,metres,meter,meters,gpm,M"},
           {"m", "ft,feet,foot", 0.3048},
           {"kg m-3", "g cm-3,g/cc,g/cm³,t m-3", 1000},
           {"mGal", "mgal,milligal,milligals"},
           {"mGal", "uGal,µGal,μGal,microgal", 1e-3},
           {"mGal", "um s-2,µm s-2,gu", 0.1},
           {"Eotvos", "Eötvös,E,Eo,1e-9 s-2"},
           {"Eotvos", "s-2,1/s2", 1e9},
           {"nT", "nanotesla,gamma,nt"},
           {"m s-1", "knot,knots,kt,kts", 1852.0 / 3600},
           {"kg kg-1", "g g-1,1,kg/kg,kg kg**-1"},
           {"mol mol-1", "ppmv", 1e-6},
           {"kg m-2 s-1", "g m-2 s-1,g/m2/s", 1e-3},
           {"m2 s-1", "m+2 s-1"},
           {"rad", "degrees,degree,deg,°,degrees_north,degree_north,degrees_N,degree_N", std::numbers::pi / 180},
           {"m-1", "cm-1,1/cm", 100},
           {"1", "fraction,(0 - 1),0-1,none,dimensionless,unitless,-"}}) {
    for (const std::string_view name : split(names, ","))
      EXPECT_EQ(conversion(name, to).value_or(Conversion{0}).scale, scale) << name;
  }
}

TEST(Units, UnitsInWordsConvert) {
  for (const char* speed : {"m/sec", "meters per second", "meters/second"})
    EXPECT_TRUE(conversion(speed, "m s-1").value_or(Conversion{0}).is_identity()) << speed;
  EXPECT_EQ(conversion("kilometers", "m").value_or(Conversion{0}).scale, 1000);
  EXPECT_TRUE(conversion("degree_Kelvin", "K").value_or(Conversion{0}).is_identity());
  EXPECT_NEAR(conversion("degF", "K").value_or(Conversion{0})(32), 273.15, 1e-9);
}

TEST(Units, UnknownOrUnlikeOnesDoNot) {
  EXPECT_FALSE(conversion("warm", "K"));
  EXPECT_FALSE(conversion("m", "m2 s-2"));
  EXPECT_FALSE(conversion("ms", "m s-1"));
  EXPECT_FALSE(conversion("%", "kg kg-1"));
}

TEST(Text, NumbersAreWholeAndFinite) {
  EXPECT_EQ(parse_number("+1.5e2"), 150);
  for (const char* text : {"", "1,5", "1.5x", "nan", "1e999", "+-1"}) EXPECT_FALSE(parse_number(text)) << text;
}

TEST(Text, LinesEndInAnyConvention) {
  EXPECT_THAT(split_lines("a\r\nb\rc\n\nd"), ::testing::ElementsAre("a", "b", "c", "", "d"));
}

}  // namespace
}  // namespace geokos::io
