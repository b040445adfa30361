#pragma once
// One call's arrays, as the kernels of either kind of coefficients see them.

#include "geokos/core/array.hpp"
#include "geokos/core/tasks.hpp"
#include "geokos/rtm/names.hpp"

namespace geokos::rtm {

enum class Product : std::uint8_t { forward, jacobian, tangent_linear, adjoint };

/// What a plan fixes of the surface.
struct Surface {
  bool is_microwave, has_sea, takes_slant_path;
  double scan_per_zenith;        ///< the ratio of their sines
  Table<const double> channels;  ///< see sea_tables.hpp
};

/// Levels run from the top here, whatever the caller's order. An input that plays no part is left out, and so are its
/// derivative and its increment.
struct Arrays {
  Product product;
  std::size_t profiles;
  int levels, channels;
  bool levels_are_flipped;
  Surface surface;
  Strided<const double> inputs[input_count]{};
  Strided<double> results[result_count]{};
  Strided<Status> status{};
  Strided<double> derivatives[variable_count]{};  ///< the Jacobians or the gradients
  Strided<const double> increments[variable_count]{}, weights{};
  Strided<double> change{};

  [[nodiscard]] GEOKOS_INLINE const Strided<const double>& operator[](Input input) const {
    return inputs[static_cast<int>(input)];
  }
  [[nodiscard]] GEOKOS_INLINE const Strided<double>& operator[](Result result) const {
    return results[static_cast<int>(result)];
  }
  /// Whether the product needs the derivative with respect to one of the variables.
  [[nodiscard]] GEOKOS_INLINE bool wants(Input input) const {
    return derivatives[static_cast<int>(input)] || increments[static_cast<int>(input)];
  }
};

/// The caller's arrays, before `take_arrays` has checked them.
struct Arguments {
  Product product;
  std::array<Layout, input_count> inputs{};
  std::array<Layout, result_count> results{};
  Layout status{};
  std::array<Layout, variable_count> variables{};  ///< Jacobians, increments or gradients
  Layout of_channels{};                            ///< the change or the weights
};

/// What a plan expects of its arrays.
struct Expectations {
  Uses uses;
  std::array<bool, input_count> matters;  ///< false for a gas that the coefficients do not vary
  bool is_crtms;
  LevelOrder order;
  int channels, layers, predictors;
  Surface surface;
};

/// A derivative with respect to an input that plays no part. It is 0, or NaN for a profile that fails.
struct IdleDerivative {
  Strided<double> array;
  int middle, inner;  ///< its extents after the profile
};

struct CheckedArrays {
  Arrays arrays;
  std::array<IdleDerivative, variable_count> idle{};
};

/// Throws unless the arrays fit. `caller` is the name of the Plan's function.
CheckedArrays take_arrays(std::string_view caller, const Expectations& expected, const Arguments& arguments);

/// One more array of such a call.
Strided<double> take_result(std::string_view caller, const Expectations& expected, const Arrays& arrays,
                            const ArrayInfo& info, const Layout& layout);

/// Throws unless the model can take this many.
void check_levels(std::size_t levels);

}  // namespace geokos::rtm
