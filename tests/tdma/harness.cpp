#include "harness.hpp"

#include <algorithm>
#include <cstring>

#include "geokos/tdma/distributed.hpp"
#include "support/backends.hpp"

namespace geokos::test {
namespace {

/// Where an array's elements lie in its allocation.
struct Placement {
  tdma::Extents extents;
  tdma::Strides strides{};
  std::ptrdiff_t origin = 0, size = 1;
  std::vector<std::pair<std::size_t, std::ptrdiff_t>> elements;  ///< each one's index in a Case, and offset

  Placement(const Case& given, int axis, const Memory& memory, std::array<bool, 2> shared) {
    const int first = axis == 0 ? 1 : 0;
    const int second = axis == 2 ? 1 : 2;
    extents[axis] = given.rows;
    extents[first] = shared[0] ? 1 : given.systems[0];
    extents[second] = shared[1] ? 1 : given.systems[1];
    for (const int next : memory.order) {
      strides[next] = size;
      origin += size * static_cast<std::ptrdiff_t>(memory.ghosts);
      size *= static_cast<std::ptrdiff_t>(std::max<std::size_t>(extents[next] + 2 * memory.ghosts, 1));
    }
    if (memory.reversed && given.rows > 0) {
      origin += strides[axis] * static_cast<std::ptrdiff_t>(given.rows - 1);
      strides[axis] *= -1;
    }
    for (std::size_t n = 0; given.count() > 0 && n < extents[first] * extents[second]; ++n) {
      const auto j = static_cast<std::ptrdiff_t>(n % extents[first]);
      const auto k = static_cast<std::ptrdiff_t>(n / extents[first]);
      for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(given.rows); ++i)
        elements.emplace_back((j + k * given.systems[0]) * given.rows + i,
                              origin + i * strides[axis] + j * strides[first] + k * strides[second]);
    }
  }
};

template <class Exec, class Real>
class Placed {
 public:
  /// With NaN for elements too, if there are no values.
  Placed(Placement placement, const std::vector<double>& values)
      : placement_(std::move(placement)), before_(placement_.size, NAN) {
    for (const auto& [index, offset] : placement_.elements)
      before_[offset] = values.empty() ? NAN : static_cast<Real>(values[index]);
    memory_ = to_device<Exec>(before_);
  }

  [[nodiscard]] tdma::Array<Real, Exec> array() const {
    return {memory_.data() + placement_.origin, 3, placement_.extents, placement_.strides};
  }

  void expect_unchanged() const { expect_as_before(to_host(memory_)); }

  [[nodiscard]] std::vector<double> elements() const {
    std::vector<Real> after = to_host(memory_);
    std::vector<double> values(placement_.elements.size());
    for (const auto& [index, offset] : placement_.elements)
      values[index] = std::exchange(after[offset], before_[offset]);
    expect_as_before(after);
    return values;
  }

 private:
  void expect_as_before(const std::vector<Real>& after) const {
    EXPECT_EQ(std::memcmp(after.data(), before_.data(), after.size() * sizeof(Real)), 0)
        << "an input or a ghost cell changed";
  }

  Placement placement_;
  std::vector<Real> before_;
  Kokkos::View<Real*, typename Exec::memory_space> memory_;
};

template <class Exec, class Real>
class SolveOn final : public Solve {
 public:
  SolveOn(const Exec& exec, const Case& given, const Recipe& recipe)
      : exec_(exec),
        setup_(recipe),
        solution_({given, recipe.axis, recipe.solution, {}}, recipe.in_place ? given.arrays[3] : std::vector<double>{}),
        status_(to_device<Exec>(std::vector(given.count(), static_cast<tdma::Status>(-1)))),
        problem_{solution_.array().layout().extents, recipe.axis, given.periodic, recipe.method},
        plan_(exec, problem_, recipe.launch) {
    for (std::size_t k = 0; k < (recipe.in_place ? 3 : 4); ++k)
      inputs_.emplace_back(
          Placement(given, recipe.axis, recipe.inputs.at(k), k < 3 ? recipe.shared : std::array<bool, 2>{}),
          given.arrays.at(k));
    if (recipe.ranks) distributed_.emplace(exec, *recipe.ranks, problem_, recipe.launch, recipe.staging);
    const std::size_t bytes = distributed_
                                  ? distributed_->workspace_bytes()
                                  : plan_.workspace_bytes() + (recipe.factored ? plan_.factor_bytes(matrix()) : 0);
    scratch_ = to_device<Exec>(std::vector<char>(bytes, -1));  // NaN in either precision
    workspace_.emplace(scratch_.data(), bytes);
  }

  void run() override {
    const auto x = solution_.array();
    const auto rhs = setup_.in_place ? x : inputs_[3].array();
    if (distributed_) {
      traffic_ = distributed_->solve(exec_, matrix(), rhs, x, status_, *workspace_);
    } else if (setup_.factored) {
      typename Workspace<Exec>::Frame frame(*workspace_);
      plan_.solve(exec_, plan_.factor(exec_, matrix(), frame), rhs, x, status_, *workspace_);
    } else {
      plan_.solve(exec_, matrix(), rhs, x, status_, *workspace_);
    }
  }

  [[nodiscard]] Result result() const override {
    for (const auto& input : inputs_) input.expect_unchanged();
    return {solution_.elements(), to_host(status_), traffic_};
  }

 private:
  [[nodiscard]] tdma::Matrix<Exec, Real> matrix() const {
    return {inputs_[0].array(), inputs_[1].array(), inputs_[2].array()};
  }

  Exec exec_;
  Recipe setup_;
  Placed<Exec, Real> solution_;
  std::vector<Placed<Exec, Real>> inputs_;
  Kokkos::View<tdma::Status*, typename Exec::memory_space> status_;
  tdma::Problem problem_;
  tdma::Plan<Exec, Real> plan_;
  std::optional<tdma::DistributedPlan<Exec, Real>> distributed_;
  Kokkos::View<char*, typename Exec::memory_space> scratch_;
  std::optional<Workspace<Exec>> workspace_;
  tdma::Traffic traffic_;
};

Memory random_memory(Random& random) {
  Memory memory{.ghosts = pick(random, 0, 1) * pick(random, 1, 2), .reversed = pick(random, 0, 7) == 0};
  for (std::size_t turns = pick(random, 0, 5); turns > 0; --turns) std::ranges::next_permutation(memory.order);
  return memory;
}

}  // namespace

Recipe& Recipe::laid_out(const Memory& memory) {
  inputs.fill(solution = memory);
  return *this;
}

Recipe Recipe::random(Random& random) {
  Recipe recipe{.axis = static_cast<int>(pick(random, 0, 2)),
                .in_place = pick(random, 0, 1) == 0,
                .single_precision = pick(random, 0, 2) == 0};
  recipe.laid_out(random_memory(random));
  if (pick(random, 0, 3) == 0) std::ranges::generate(recipe.inputs, [&] { return random_memory(random); });
  return recipe;
}

template <class Exec>
std::unique_ptr<Solve> prepare(const Exec& exec, const Case& given, const Recipe& recipe) {
  if (recipe.single_precision) return std::make_unique<SolveOn<Exec, float>>(exec, given, recipe);
  return std::make_unique<SolveOn<Exec, double>>(exec, given, recipe);
}

#define GEOKOS_INSTANTIATE(Exec) template std::unique_ptr<Solve> prepare(const Exec&, const Case&, const Recipe&);
GEOKOS_FOR_EACH_BACKEND(GEOKOS_INSTANTIATE)

Result solve_cut(const Case& given, const std::vector<std::size_t>& cuts, const Ranks& ranks,
                 const std::function<Result(const Case& part)>& solve_part) {
  const auto rows_of = [&](int rank) { return ItemRange{cuts.at(rank), cuts.at(rank + 1) - cuts.at(rank)}; };
  const auto bytes_of = [](const auto& values) {
    return std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
  };
  const Result own = solve_part(given.with_rows(rows_of(ranks.rank())));
  EXPECT_EQ(bytes_of(own.status), ranks.broadcast(bytes_of(own.status), 0)) << "the ranks' statuses differ";
  Result whole{std::vector<double>(given.count() * given.rows), own.status, own.traffic};
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const std::string part = ranks.broadcast(bytes_of(own.solution), rank);
    const std::size_t bytes = rows_of(rank).count * sizeof(double);
    for (std::size_t system = 0; system < given.count() && bytes > 0; ++system)
      std::memcpy(&whole.solution[system * given.rows + cuts[rank]], &part[system * bytes], bytes);
  }
  return whole;
}

std::vector<std::size_t> random_cuts(Random& random, std::size_t rows, int parts) {
  std::vector<std::size_t> sizes;
  std::size_t left = rows;
  while (static_cast<int>(sizes.size()) + 1 < parts)
    left -= sizes.emplace_back(pick(random, 0, pick(random, 0, 1) == 0 ? left : std::min<std::size_t>(left, 2)));
  sizes.push_back(left);
  std::ranges::shuffle(sizes, random);
  std::vector<std::size_t> cuts{0};
  for (const std::size_t size : sizes) cuts.push_back(cuts.back() + size);
  return cuts;
}

std::vector<std::size_t> even_cuts(std::size_t rows, int parts) {
  std::vector<std::size_t> cuts{0};
  for (int part = 0; part < parts; ++part) cuts.push_back(ItemRange{0, rows}.piece(part, parts).end());
  return cuts;
}

}  // namespace geokos::test
