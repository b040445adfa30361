#include "geokos/io/files.hpp"
#include "geokos/io/netcdf.hpp"
#include "geokos/io/text.hpp"
#include "geokos/rtm/microwave.hpp"
#include "harness.hpp"
#include "support/reference_data.hpp"

namespace geokos::test {
namespace {

GEOKOS_KERNEL_SUITE(RtmAbsorption, EveryShape);

void expect_ten_digits(const Values& found, const Values& expected) {
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t n = 0; n < found.size(); ++n) ASSERT_NEAR(found[n], expected[n], 1e-10 * std::abs(expected[n])) << n;
}

TYPED_TEST(RtmAbsorption, MatchesAnIndependentImplementationInAnyAir) {
  const auto read = [](const std::string& kind, const std::string& name) {
    const auto file = io::open_netcdf(own_data() / concat("rtm/absorption.", kind, ".h5"));
    return file->read_all(io::require_input(*file, name, name));
  };
  const std::array air{read("in", "pressure"), read("in", "vapour_pressure"), read("in", "temperature")};
  std::vector<rtm::AirState> states(air[0].size());
  for (std::size_t i = 0; i < states.size(); ++i) states[i] = {air[0][i], air[1][i], air[2][i]};
  const auto with_zeeman = [&](double width) {
    return rtm::absorption(typename TypeParam::Exec(), states, read("in", "frequency"), width, {TypeParam::shape});
  };
  expect_ten_digits(with_zeeman(0).dry_air, read("expected", "dry_air_absorption"));
  expect_ten_digits(with_zeeman(0).water_vapour, read("expected", "water_vapour_absorption"));
  expect_ten_digits(with_zeeman(rtm::itu_zeeman_width).dry_air, read("expected", "dry_air_absorption_itu"));
}

TYPED_TEST(RtmAbsorption, MatchesTheRecommendationsOwnTable) {
  const auto path = reference_data() / "rtm/public/itu_p676_13_validation.csv";
  if (!exists(path) && !requires_reference_data()) GTEST_SKIP() << path << " is not in GEOKOS_REFERENCE_DATA";
  const std::string text = io::read_text(path);
  Values frequencies, dry, wet;
  for (const std::string_view line : io::split(text, "\r\n")) {
    const std::vector<std::string_view> cells = io::split(line, ",");
    if (!io::parse_number(cells[0])) continue;
    constexpr double from_decibels_per_km = std::numbers::ln10 / 1e4;
    frequencies.push_back(1e9 * *io::parse_number(cells[0]));
    dry.push_back(from_decibels_per_km * *io::parse_number(cells[4]));
    wet.push_back(from_decibels_per_km * *io::parse_number(cells[5]));
  }
  const double vapour = 100 * 7.5 * 288.15 / 216.7;
  const std::array<rtm::AirState, 1> air{{{101325 + vapour, vapour, 288.15}}};
  const auto found =
      rtm::absorption(typename TypeParam::Exec(), air, frequencies, rtm::itu_zeeman_width, {TypeParam::shape});
  EXPECT_EQ(frequencies.size(), 350);
  expect_ten_digits(found.dry_air, dry);
  expect_ten_digits(found.water_vapour, wet);
}

}  // namespace
}  // namespace geokos::test
