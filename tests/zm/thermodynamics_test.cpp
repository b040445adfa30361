// The scheme's thermodynamics against the same formulas written plainly in long double, and against tables.

#include <gtest/gtest.h>

#include <random>

#include "entropy.hpp"

namespace geokos::zm {
namespace {

using T = ScalarPack<double>;
using Long = long double;
const Setup c(Params{}, 1);

Long exact_vapour_pressure(Long t) {
  const Long x = 373.16L / t;
  const Long exponent = -7.90298L * (x - 1) + 5.02808L * std::log10(x) -
                        1.3816e-7L * (std::pow(10.0L, 11.344L * (1 - 1 / x)) - 1) +
                        8.1328e-3L * (std::pow(10.0L, -3.49149L * (x - 1)) - 1);
  return 101324.6L * std::pow(10.0L, exponent);
}

Long exact_saturation(Long t, Long p) {
  const Long e = exact_vapour_pressure(t);
  return p > e ? c.epsilon * e / (p - (1 - c.epsilon) * e) : 1;
}

Long exact_entropy(Long t, Long p, Long water) {
  const Long vapour = std::min(water, exact_saturation(t, p));
  const Long e = vapour * p / (c.epsilon + vapour);
  return (c.cp + water * c.cl) * std::log(t / c.freezing) - c.rd * std::log((p - e) / 1e5L) +
         (c.latent - c.latent_slope * (t - c.freezing)) * vapour / t -
         vapour * c.rv * std::log(vapour / exact_saturation(t, p));
}

double invert(double root, double p, double water, double centre, double start) {
  Air<T> air = air_at<T>(c, start, p, water);
  const auto target = static_cast<double>(exact_entropy(root, p, water));
  return invert_entropy<T>(c, target, p, water, centre, air, T::Mask(true)).temperature[0];
}

TEST(Saturation, HasTheSmithsonianTablesValues) {
  EXPECT_NEAR(liquid_vapour_pressure(T(373.16))[0], 101324.6, 1e-8);
  EXPECT_NEAR(liquid_vapour_pressure(T(273.16))[0], 610.78, 0.01);
  EXPECT_NEAR(ice_vapour_pressure(T(273.16))[0], 610.71, 1e-10);
  EXPECT_NEAR(ice_vapour_pressure(T(253.16))[0], 103.2, 0.05);
}

TEST(Saturation, IsGoffGratchToRoundOff) {
  for (int t = 120; t < 380; ++t) {
    EXPECT_NEAR(static_cast<double>(liquid_vapour_pressure(T(t))[0] / exact_vapour_pressure(t)), 1, 1e-13) << t;
  }
}

TEST(Entropy, SlopesMatchFiniteDifferences) {
  constexpr Long t = 285;
  constexpr Long p = 7e4;
  constexpr Long h = 1e-3;
  for (const double water : {0.004, 0.02}) {
    const Air<T> air = air_at<T>(c, t, p, water);
    const auto slopes = entropy_slopes<T>(c, air, water);
    const auto s = [&](Long dt, Long dlnp, Long dw) { return exact_entropy(t + dt, p * std::exp(dlnp), water + dw); };
    const auto expect = [](const T& found, Long expected, double relative) {
      EXPECT_NEAR(static_cast<double>(found[0] / expected), 1, relative);
    };
    expect(entropy<T>(c, air, water), s(0, 0, 0), 1e-13);
    expect(slopes.by_temperature, (s(h, 0, 0) - s(-h, 0, 0)) / (2 * h), 1e-8);
    expect(slopes.by_temperature_twice, (s(h, 0, 0) - 2 * s(0, 0, 0) + s(-h, 0, 0)) / (h * h), 1e-6);
    expect(slopes.by_log_pressure, (s(0, h, 0) - s(0, -h, 0)) / (2 * h), 1e-6);
    expect(slopes.by_water, (s(0, 0, 1e-6) - s(0, 0, -1e-6)) / 2e-6, 1e-3);  // it only steers a forecast
  }
}

// The reference cases do not notice an iteration that stops on a step across saturation; roots beside the kink do.
TEST(Entropy, InversionFindsRootsOnAndBesideTheKink) {
  std::mt19937_64 random(2);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const auto any_size = [&](double largest) {
    return std::copysign(largest * std::exp(uniform(-20, 0)), uniform(-1, 1));
  };
  for (int i = 0; i < 20'000; ++i) {
    const double dew_point = uniform(170, 310);
    const double p = std::max(uniform(5e3, 1.05e5), 15 * static_cast<double>(exact_vapour_pressure(dew_point)));
    const auto water = static_cast<double>(exact_saturation(dew_point, p));
    const double root = dew_point + (i % 2 == 0 ? any_size(10) : uniform(-20, 20));
    const double start = root + (i % 3 == 0 ? uniform(-9, 9) : any_size(9));
    ASSERT_NEAR(invert(root, p, water, start, start), root, 2e-9) << "dew point " << dew_point << ", start " << start;
  }
}

TEST(Entropy, InversionStopsExactlyAtItsReach) {
  for (const double start : {280.0, 272.0, 289.999}) {
    EXPECT_EQ(invert(260, 7e4, 0.01, 280, start), 270);
    EXPECT_EQ(invert(290.001, 7e4, 0.01, 280, start), 290);
  }
}

}  // namespace
}  // namespace geokos::zm
