#pragma once
// Checks a caller's arrays against the problem, and finds how they lie along its axes. Nothing is moved.

#include <span>

#include "geokos/tdma/array.hpp"
#include "lines.hpp"

namespace geokos::tdma {

inline constexpr int most_axes = 4;
/// Strides along the problem's axes: 0 where an array is shared.
using Steps = std::array<Index, most_axes>;

struct Placed {
  const void* data = nullptr;
  Steps steps{};
  bool lacks_corner = false;   ///< whether this band leaves out the rows in which it has no unknown
  bool follows_numpy = false;  ///< whether it lies along the last axes, because it fits nowhere else
  bool is_ambiguous = false;   ///< whether it would fit there too

  /// The same complex array, in units of its parts.
  [[nodiscard]] Placed in_parts(int parts) const {
    return {data,
            {steps[0] * parts, steps[1] * parts, steps[2] * parts, steps[3] * parts},
            lacks_corner,
            follows_numpy,
            is_ambiguous};
  }
};

struct PlacedMatrix {
  Placed lower, diagonal, upper, shift;

  [[nodiscard]] bool follows_numpy() const {
    return lower.follows_numpy || diagonal.follows_numpy || upper.follows_numpy;
  }
};

struct PlacedSides {
  Placed rhs, solution, status, residual;
  bool are_complex;
};

void check(std::string_view caller, const Problem& problem);

/// The axes that are not the rows', in their order.
std::array<int, 3> system_axes(const Problem& problem);

/// Each of these throws unless the arrays fit.
class Placement {
 public:
  Placement(std::string_view caller, const Problem& problem) : caller_(caller), problem_(problem) {}

  /// The band may be shorter than the diagonal by `corner` rows.
  [[nodiscard]] Placed band(std::string_view name, const Layout& array, std::size_t corner) const;
  /// Null if it is left out.
  [[nodiscard]] Placed shift(const Layout& array) const;
  /// An output with a value for each system.
  [[nodiscard]] Placed each(std::string_view name, const Layout& array) const;
  [[nodiscard]] Placed whole(std::string_view name, const Layout& array) const;
  [[nodiscard]] Placed solution(const Layout& solution, const Layout& rhs) const;
  [[nodiscard]] PlacedSides sides(const Sides& sides) const;

  // A copy in each kind of solve would only lengthen the build.
  template <class Exec, class Real>
  [[nodiscard, gnu::noinline]] PlacedMatrix matrix(const Matrix<Exec, Real>& given,
                                                   bool may_lack_corners = true) const {
    const std::size_t corner = may_lack_corners && !problem_.periodic ? 1 : 0;
    const PlacedMatrix placed{band("lower", given.lower.layout(), corner), band("diagonal", given.diagonal.layout(), 0),
                              band("upper", given.upper.layout(), corner), shift(given.shift.layout())};
    check_clear({placed.lower, placed.diagonal, placed.upper});
    return placed;
  }

  /// A band that fits in two ways is taken in the first, unless that may be a misreading.
  void check_clear(std::initializer_list<Placed> bands) const;

  void check_apart(const Placed& solution, std::initializer_list<Placed> coefficients) const;

 private:
  [[nodiscard]] Placed per_system(std::string_view name, const Layout& array, bool may_share) const;
  void check_present(std::string_view name, const Layout& array) const;
  void check_elements_are_apart(std::string_view name, const Layout& array) const;

  std::string_view caller_;
  const Problem& problem_;
};

}  // namespace geokos::tdma
