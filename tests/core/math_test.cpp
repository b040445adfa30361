// Errors are measured in units in the last place, against the C library in long double.

#include "geokos/core/math.hpp"

#include <limits>
#include <numeric>
#include <random>

#include "geokos/core/launch.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

enum class Function : std::uint8_t { exp, exp_unchecked, log, log_unchecked, pow, sqrt };

template <class T>
GEOKOS_INLINE T apply(Function function, const T& x, const T& y) {
  switch (function) {
    case Function::exp: return exp(x);
    case Function::exp_unchecked: return exp_unchecked(x);
    case Function::log: return log(x);
    case Function::log_unchecked: return log_unchecked(x);
    case Function::pow: return pow(x, y);
    default: return sqrt(x);
  }
}

template <class Exec, class Real>
struct ApplyKernel {
  Function function;
  Kokkos::View<Real*, typename Exec::memory_space> x, y;
  KOKKOS_FUNCTION void operator()(int i) const { x(i) = apply<ScalarPack<Real>>(function, x(i), y(i))[0]; }
};

template <class Real>
struct Samples {
  Function function;
  double most_ulps;
  std::vector<Real> x{}, y{};
};

long double exact(Function function, long double x, long double y) {
  if (function == Function::pow) return std::pow(x, y);
  if (function == Function::sqrt) return std::sqrt(x);
  return function == Function::exp || function == Function::exp_unchecked ? std::exp(x) : std::log(x);
}

/// Over the whole range, subnormals included, and densely near 0 and 1.
template <class Real>
std::vector<Samples<Real>> all_samples() {
  using Limits = std::numeric_limits<Real>;
  const double top = std::log(Limits::max()) - 0.01;
  const double normal = std::log(Limits::min()) + 1;
  const double bottom = std::log(Limits::denorm_min());
  std::mt19937_64 random(1);
  const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  std::vector<Samples<Real>> all;
  const auto add = [&](Function function, double most_ulps, double low, double high) {
    auto& samples = all.emplace_back(Samples<Real>{function, most_ulps});
    for (int i = 0; i < 1 << 16; ++i) {
      const double exponent = uniform(low, high) * (i % 2 == 0 ? 1 : std::exp(uniform(-15, -4)));
      const bool is_exp = function == Function::exp || function == Function::exp_unchecked;
      samples.x.push_back(static_cast<Real>(is_exp ? exponent : std::exp(exponent)));
      samples.y.push_back(static_cast<Real>(uniform(-20, 20) / std::max(std::abs(exponent), 1e-3)));
    }
  };
  add(Function::exp, 1.1, bottom, top);
  add(Function::exp_unchecked, 1.1, normal, top - 1);
  add(Function::log, 1.3, bottom + 1, top);
  add(Function::log_unchecked, 1.3, normal, top);
  add(Function::log, 1.3, -1, 1);
  add(Function::pow, 1.7, bottom + 1, top);
  add(Function::pow, 1.7, -1, 1);
  add(Function::sqrt, 0.5, bottom + 1, top);
  return all;
}

template <class T, class Real = typename T::Real>
std::vector<Real> evaluate(const Samples<Real>& samples) {
  std::vector<Real> results(samples.x.size());
  for (std::size_t i = 0; i < results.size(); i += T::size) {
    apply(samples.function, T::load(&samples.x[i]), T::load(&samples.y[i])).store(&results[i]);
  }
  return results;
}

template <class Real>
double ulps(Real found, long double expected) {
  using Limits = std::numeric_limits<Real>;
  const int exponent = std::max(std::ilogb(expected), Limits::min_exponent - 1);
  return static_cast<double>(std::abs(found - expected) / std::ldexp(1.0L, exponent - Limits::digits + 1));
}

// The registers of NEON, AVX2 and AVX-512, whatever this machine has: the compiler splits or joins them.
using Widths = ::testing::Types<ScalarPack<double>, Pack<double, 8, 16>, Pack<double, 16, 32>, Pack<double, 16, 64>,
                                ScalarPack<float>, Pack<float, 4, 16>, Pack<float, 16, 32>, Pack<float, 16, 64>>;
template <class T>
class PackMath : public ::testing::Test {};
TYPED_TEST_SUITE(PackMath, Widths);

TYPED_TEST(PackMath, IsWithinItsUlpsAndHasTheScalarsBits) {
  using Real = typename TypeParam::Real;
  for (const Samples<Real>& samples : all_samples<Real>()) {
    const std::vector<Real> results = evaluate<TypeParam>(samples);
    EXPECT_TRUE(results == evaluate<ScalarPack<Real>>(samples));
    if (TypeParam::size > 1) continue;
    double worst = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const double error = ulps(results[i], exact(samples.function, samples.x[i], samples.y[i]));
      worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    EXPECT_LE(worst, samples.most_ulps) << "function " << static_cast<int>(samples.function);
  }
}

TYPED_TEST(PackMath, HasTheLimitsOfTheCLibrary) {
  using Real = typename TypeParam::Real;
  const Real infinity = std::numeric_limits<Real>::infinity();
  const std::vector<Real> special{0, 1, infinity, -infinity, NAN, 1e30F, -1e30F, -1};
  const auto expect = [&](Function function, Real x, Real y) {
    const Real found = apply<TypeParam>(function, x, y)[TypeParam::size - 1];
    const auto expected = static_cast<Real>(exact(function, x, y));
    const bool same = std::isnan(expected) ? std::isnan(found) : found == expected || ulps(found, expected) <= 4;
    EXPECT_TRUE(same) << "function " << static_cast<int>(function) << " of " << x << ", " << y << " is " << found;
  };
  for (const Real x : special) {
    for (const Function function : {Function::exp, Function::log, Function::sqrt}) expect(function, x, 0);
    for (const Real y : special) {
      if (!(x < 0)) expect(Function::pow, x, y);
    }
  }
  EXPECT_TRUE(std::isnan(pow(TypeParam(-2), 0.5)[0]));
}

TYPED_TEST(PackMath, TransposesRunsOfMemory) {
  using T = TypeParam;
  constexpr int stride = T::size + 3;
  std::vector<typename T::Real> memory(T::size * stride), copy(memory.size());
  std::iota(memory.begin(), memory.end(), 1);
  T packs[T::size];
  for (int r = 0; r < T::registers; ++r) T::load_transposed(memory.data(), stride, r, packs);
  for (int first = 0; first < T::size; first += T::Register::lanes)
    T::store_transposed(packs + first, &copy[first], stride);
  for (int n = 0; n < T::size * stride; ++n) {
    const bool is_gap = n % stride >= T::size;
    EXPECT_EQ(is_gap ? memory[n] : packs[n % stride][n / stride], memory[n]);
    EXPECT_EQ(copy[n], is_gap ? 0 : memory[n]);
  }
}

TYPED_TEST(PackMath, LanesAreIndependent) {
  using T = TypeParam;
  T ramp;
  for (int lane = 0; lane < T::size; ++lane) ramp.set(lane, static_cast<typename T::Real>(lane) - 0.5F);
  const auto first = ramp < 0;
  EXPECT_EQ(first.bitset(), 1U);
  EXPECT_EQ((!first).bitset(), (std::uint64_t{1} << T::size) - 2);
  EXPECT_TRUE(any(first) && all(first || !first) && !any(first && !first) && all(first ^ !first));
  EXPECT_EQ(all(first), T::size == 1);
  EXPECT_EQ(smallest(ramp), -0.5);
  EXPECT_EQ(largest(floor(ramp)), T::size - 2);
  EXPECT_EQ(select(first, abs(ramp), NAN)[0], 0.5);
  EXPECT_EQ(is_finite(select(first, 1, HUGE_VAL)).bitset(), 1U);
  EXPECT_TRUE(std::signbit(T(-0.0)[T::size - 1]));
}

// (1 + h)(1 - h) - 1 is 0 with two roundings, and -h^2 with one. The build's flags must keep them apart.
TYPED_TEST(PackMath, FusesOnlyWhenAsked) {
  using T = TypeParam;
  const volatile double h = std::numeric_limits<typename T::Real>::epsilon();
  const T above = 1 + h;
  const T below = 1 - h;
  EXPECT_EQ((above * below - 1)[0], 0);
  EXPECT_EQ(fma(above, below, -1)[0], -h * h);
}

template <class Exec, class Real>
void expect_the_hosts_bits() {
  for (const Samples<Real>& samples : all_samples<Real>()) {
    const ApplyKernel<Exec, Real> kernel{samples.function, to_device<Exec>(samples.x), to_device<Exec>(samples.y)};
    for_each_item("test", Exec(), static_cast<int>(samples.x.size()), kernel);
    EXPECT_TRUE(to_host(kernel.x) == evaluate<NativePack<Real>>(samples))
        << "function " << static_cast<int>(samples.function);
  }
}

GEOKOS_KERNEL_SUITE(KernelMath, EveryBackend);

TYPED_TEST(KernelMath, HasTheHostsBits) {
  expect_the_hosts_bits<typename TypeParam::Exec, double>();
  expect_the_hosts_bits<typename TypeParam::Exec, float>();
}

}  // namespace
}  // namespace geokos::test
