#include "cases.hpp"

#include <algorithm>
#include <cmath>

namespace geokos::test {
namespace {

using tdma::Status;

/// One system's rows in the four arrays.
struct System {
  double *lower, *diagonal, *upper, *rhs;
  std::size_t rows;
  bool periodic;
};

double uniform(Random& random, double lowest, double highest) {
  return std::round(4096 * std::uniform_real_distribution(lowest, highest)(random)) / 4096;
}

void make_dominant(Random& random, const System& s) {
  for (std::size_t i = 0; i < s.rows; ++i) {
    s.lower[i] = uniform(random, -1, 1);
    s.upper[i] = uniform(random, -1, 1);
    s.diagonal[i] = uniform(random, 2.5, 4) * (pick(random, 0, 1) == 0 ? 1 : -1);
    s.rhs[i] = uniform(random, -9, 9);
  }
}

/// Two rows of a dominant matrix change places.
void make_needing_pivots(Random& random, const System& s) {
  const std::size_t i = pick(random, 0, s.rows - 2);
  s.lower[i] = s.diagonal[i] = s.diagonal[i + 1] = s.upper[i + 1] = 0;
  s.upper[i] = s.lower[i + 1] = 3;
}

void make_laplacian(Random& random, const System& s) {
  for (std::size_t i = 0; i < s.rows; ++i) s.lower[(i + 1) % s.rows] = s.upper[i] = -uniform(random, 0.5, 2);
  if (!s.periodic) s.lower[0] = s.upper[s.rows - 1] = 0;
  for (std::size_t i = 0; i < s.rows; ++i) s.diagonal[i] = -s.lower[i] - s.upper[i];
}

void make(Kind kind, Random& random, const System& s) {
  make_dominant(random, s);
  const std::size_t i = pick(random, 0, s.rows - 1);
  if (kind == Kind::needs_pivots) make_needing_pivots(random, s);
  if (kind == Kind::laplacian) make_laplacian(random, s);
  if (kind == Kind::singular) s.lower[i] = s.diagonal[i] = s.upper[i] = 0;
  if (kind == Kind::not_finite) {
    double* const places[]{s.diagonal, s.rhs, i > 0 || s.periodic ? s.lower : s.rhs,
                           i + 1 < s.rows || s.periodic ? s.upper : s.diagonal};
    places[pick(random, 0, 3)][i] = pick(random, 0, 1) == 0 ? NAN : -HUGE_VAL;
  }
  if (!s.periodic) s.lower[0] = s.upper[s.rows - 1] = NAN;
}

bool suits(Kind kind, Status status) {
  switch (kind) {
    case Kind::dominant: return status == Status::solved;
    case Kind::needs_pivots: return status == Status::pivoted;
    case Kind::not_finite: return status == Status::not_finite;
    default: return status == Status::singular;
  }
}

/// The largest residual, against the size of its row's terms if all unknowns were as large as the largest.
double backward_error(const Case& given, std::size_t system, const double* x) {
  const std::size_t n = given.rows;
  long double size = 0;
  for (std::size_t i = 0; i < n; ++i)
    size = std::max<long double>(size, std::isfinite(x[i]) ? std::abs(x[i]) : HUGE_VAL);
  long double worst = std::isfinite(size) ? 0 : HUGE_VAL;
  for (std::size_t i = 0; i < n; ++i) {
    const auto at = [&](int array) -> long double { return given.arrays.at(array)[system * n + i]; };
    const long double a = i > 0 || given.periodic ? at(0) : 0;
    const long double c = i + 1 < n || given.periodic ? at(2) : 0;
    const long double residual = a * x[(i + n - 1) % n] + at(1) * x[i] + c * x[(i + 1) % n] - at(3);
    worst =
        std::max(worst, std::abs(residual) / ((std::abs(a) + std::abs(at(1)) + std::abs(c)) * size + std::abs(at(3))));
  }
  return static_cast<double>(worst);
}

}  // namespace

std::size_t pick(Random& random, std::size_t lowest, std::size_t highest) {
  return lowest + random() % (highest - lowest + 1);
}

Case Case::with_rows(ItemRange kept) const {
  Case part{systems, kept.count, periodic};
  for (std::size_t array = 0; array < arrays.size(); ++array) {
    for (std::size_t system = 0; system < count(); ++system)
      std::copy_n(arrays.at(array).data() + system * rows + kept.first, kept.count,
                  std::back_inserter(part.arrays.at(array)));
  }
  return part;
}

Case Case::sharing(std::array<bool, 2> axes) const {
  Case shared = *this;
  const auto is_finite = [&](std::size_t system) {
    const double* const rhs = arrays[3].data() + system * rows;
    return std::all_of(rhs, rhs + rows, [](double value) { return std::isfinite(value); });
  };
  for (std::size_t system = 0; system < count(); ++system) {
    const std::size_t model = (axes[0] ? 0 : system % systems[0]) + (axes[1] ? 0 : system / systems[0] * systems[0]);
    for (std::size_t array = 0; array < (is_finite(model) ? 3 : 4); ++array)
      std::copy_n(arrays.at(array).data() + model * rows, rows, shared.arrays.at(array).data() + system * rows);
    shared.kinds[system] = is_finite(system) ? kinds[model] : Kind::not_finite;
  }
  return shared;
}

Case random_case(Random& random, std::array<std::size_t, 2> systems, std::size_t rows, bool periodic, double troubled) {
  Case made{systems, rows, periodic};
  for (auto& array : made.arrays) array.resize(made.count() * rows);
  made.kinds.assign(made.count(), Kind::dominant);
  for (std::size_t system = 0; system < made.count() && rows > 0; ++system) {
    Kind& kind = made.kinds[system];
    if (uniform(random, 0.001, 0.999) < troubled) kind = static_cast<Kind>(pick(random, rows > 1 ? 1 : 2, 4));
    const auto start = [&](int array) { return made.arrays.at(array).data() + system * rows; };
    make(kind, random, {start(0), start(1), start(2), start(3), rows, periodic});
  }
  return made;
}

::testing::AssertionResult is_right(const Case& given, const Result& found, double unit_roundoff) {
  for (std::size_t system = 0; system < given.count(); ++system) {
    const Status status = found.status.at(system);
    const double* const x = found.solution.data() + system * given.rows;
    const auto failure = [&] {
      return ::testing::AssertionFailure()
             << "system " << system << " of kind " << static_cast<int>(given.kinds[system]) << " has the status "
             << static_cast<int>(status);
    };
    if (!suits(given.kinds[system], status)) return failure();
    if (status > Status::pivoted) {
      if (!std::all_of(x, x + given.rows, [](double value) { return std::isnan(value); }))
        return failure() << ", but not only NaN";
    } else if (const double error = backward_error(given, system, x) / unit_roundoff; error > 8) {
      return failure() << " and a backward error of " << error << " roundings";  // a row passes through about as many
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult same_bits(const Result& found, const Result& expected) {
  if (found.status != expected.status) return ::testing::AssertionFailure() << "the statuses differ";
  const auto same = [](double a, double b) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  };
  if (!std::ranges::equal(found.solution, expected.solution, same))
    return ::testing::AssertionFailure() << "the solutions differ";
  return ::testing::AssertionSuccess();
}

}  // namespace geokos::test
