// Against the C library in long double.

#include "geokos/core/ratio_math.hpp"

#include <gtest/gtest.h>

#include <random>

#include "geokos/core/expm1.hpp"
#include "geokos/core/trig.hpp"

namespace geokos::test {
namespace {

/// Checks that every lane of a pack has the scalar's bits.
double in_both_shapes(const auto& function, double a, double b) {
  const double scalar = function(ScalarPack<double>(a), ScalarPack<double>(b))[0];
  const auto pack = function(NativePack<double>(a), NativePack<double>(b));
  EXPECT_TRUE(all(pack == scalar));
  return scalar;
}

/// std::max would pass over a NaN.
double worse_of(double worst, long double error) {
  return std::isnan(error) ? HUGE_VAL : std::max(worst, static_cast<double>(error));
}

double largest_ulps(const auto& function, const auto& exact, bool any_sign) {
  std::mt19937_64 random(1);
  const auto uniform = [&](double reach) { return std::uniform_real_distribution(-reach, reach)(random); };
  double worst = 0;
  for (int i = 0; i < 1 << 16; ++i) {
    const double size = std::exp(uniform(200));
    const double a = size * std::exp(uniform(i % 4 == 0 ? 200 : i % 4 == 1 ? 1e-6 : 2));
    const double y = any_sign ? std::copysign(a, uniform(1)) : a;
    const double x = any_sign ? std::copysign(size, uniform(1)) : size;
    const long double expected = exact(static_cast<long double>(y), static_cast<long double>(x));
    const long double error = std::abs(in_both_shapes(function, y, x) - expected);
    worst = worse_of(worst, error / std::ldexp(1.0L, std::ilogb(expected) - 52));
  }
  return worst;
}

TEST(RatioMath, TheLogarithmIsWithinItsUlpsEvenNearOne) {
  const auto exact = [](long double a, long double b) { return a > b / 2 ? std::log1p((a - b) / b) : std::log(a / b); };
  EXPECT_LT(largest_ulps([](const auto& a, const auto& b) { return log_ratio(a, b); }, exact, false), 3);
}

TEST(RatioMath, TheAngleIsWithinItsUlpsInEveryQuadrant) {
  const auto angle = [](const auto& y, const auto& x) { return atan2(y, x); };
  EXPECT_LT(largest_ulps(angle, [](long double y, long double x) { return std::atan2(y, x); }, true), 3);
  EXPECT_EQ(in_both_shapes(angle, 0.0, 0.0), 0);
  EXPECT_EQ(in_both_shapes(angle, -0.0, -1), -std::numbers::pi);
  EXPECT_EQ(in_both_shapes(angle, 1, 0.0), std::numbers::pi / 2);
}

template <class Real>
double largest_ulps_near_zero(const auto& function, const auto& exact, double reach) {
  std::mt19937_64 random(1);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  double worst = 0;
  for (int i = 0; i < 1 << 16; ++i) {
    const auto x = static_cast<Real>(uniform(-reach, reach) * (i % 2 == 0 ? 1 : std::exp(uniform(-20, 0))));
    const long double expected = exact(static_cast<long double>(x));
    const long double unit = std::ldexp(1.0L, std::ilogb(expected) + 1 - std::numeric_limits<Real>::digits);
    worst = worse_of(worst, std::abs(function(x) - expected) / unit);
  }
  return worst;
}

TEST(NearZero, FunctionsAreWithinTheirUlps) {
  const auto check = [&]<class Real>(Real /*kind*/) {
    const auto minus_one = [](Real x) { return Exponential(ScalarPack<Real>(x)).minus_one[0]; };
    EXPECT_LT(largest_ulps_near_zero<Real>(minus_one, [](long double x) { return std::expm1(x); }, 50), 3);
    const auto inverse = [](Real x) { return log1p(ScalarPack<Real>(x))[0]; };
    EXPECT_LT(largest_ulps_near_zero<Real>(inverse, [](long double x) { return std::log1p(x); }, 0.99), 3);
  };
  check(0.0);
  check(0.0F);
  EXPECT_LT(largest_ulps_near_zero<double>(sine, [](long double x) { return std::sin(x); }, std::numbers::pi / 2), 3);
  EXPECT_LT(largest_ulps_near_zero<double>(cosine, [](long double x) { return std::cos(x); }, std::numbers::pi / 2), 3);
}

TEST(Trigonometry, PacksAreWithinTheirUlpsOverManyTurns) {
  const auto sine_of = [](double x) { return in_both_shapes([](auto a, auto) { return sin(a); }, x, 0); };
  const auto cosine_of = [](double x) { return in_both_shapes([](auto a, auto) { return cos(a); }, x, 0); };
  for (const double reach : {7.0, 1e6}) {
    EXPECT_LT(largest_ulps_near_zero<double>(sine_of, [](long double x) { return std::sin(x); }, reach), 4);
    EXPECT_LT(largest_ulps_near_zero<double>(cosine_of, [](long double x) { return std::cos(x); }, reach), 4);
  }
}

}  // namespace
}  // namespace geokos::test
