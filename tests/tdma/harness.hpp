#pragma once
// Solves a case as a host model would: in arrays laid out in any way, with NaN wherever the solver should not look.

#include <functional>
#include <memory>
#include <optional>

#include "cases.hpp"
#include "geokos/core/backend.hpp"
#include "geokos/core/ranks.hpp"

namespace geokos::test {

struct Memory {
  std::array<int, 3> order{0, 1, 2};  ///< the axes, from the fastest
  std::size_t ghosts = 0;             ///< on each side of each axis
  bool reversed = false;              ///< whether the rows run backwards
};

struct Recipe {
  int axis = 1;
  Memory solution{};
  std::array<Memory, 4> inputs{};
  std::array<bool, 2> shared{};  ///< the systems' axes along which the matrix has the extent 1
  bool in_place = true;
  bool factored = false;
  bool single_precision = false;
  tdma::Method method = tdma::Method::thomas;
  Launch launch{};
  std::optional<Ranks> ranks{};  ///< if the case is this rank's rows
  tdma::Staging staging = tdma::Staging::automatic;

  [[nodiscard]] double unit_roundoff() const { return single_precision ? 0x1p-24 : 0x1p-53; }
  /// All arrays alike.
  Recipe& laid_out(const Memory& memory);
  static Recipe contiguous() { return Recipe().laid_out({{1, 0, 2}}); }
  /// Any axis and precision; mostly with all arrays alike.
  static Recipe random(Random& random);
};

class Solve {
 public:
  virtual ~Solve() = default;
  /// Only calls the solver.
  virtual void run() = 0;
  /// Also checks that the coefficients and the ghost cells are as they were.
  [[nodiscard]] virtual Result result() const = 0;
};

template <class Exec>
std::unique_ptr<Solve> prepare(const Exec& exec, const Case& given, const Recipe& recipe);

template <class Where>
Result solve(const Case& given, Recipe recipe = {}) {
  recipe.launch.shape = Where::shape;
  const auto prepared = prepare(typename Where::Exec(), given, recipe);
  prepared->run();
  return prepared->result();
}

/// Rank r gets the rows from cuts[r] to before cuts[r + 1]; all get the whole result.
Result solve_cut(const Case& given, const std::vector<std::size_t>& cuts, const Ranks& ranks,
                 const std::function<Result(const Case& part)>& solve_part);

/// Any split, with a liking for parts of 0, 1 and 2 rows.
std::vector<std::size_t> random_cuts(Random& random, std::size_t rows, int parts);
std::vector<std::size_t> even_cuts(std::size_t rows, int parts);

}  // namespace geokos::test
