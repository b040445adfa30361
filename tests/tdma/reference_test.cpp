// Against solutions in 700 digits, and singularity in exact arithmetic. CTest runs these on 1 to 4 ranks.

#include <filesystem>

#include "geokos/io/netcdf.hpp"
#include "harness.hpp"
#include "support/backends.hpp"
#include "support/reference_data.hpp"
#include "support/world.hpp"

namespace geokos::test {
namespace {

namespace fs = std::filesystem;

std::vector<double> read(const io::Source& file, std::string_view name) {
  return file.read_all(*file.header().find(name));
}

struct Reference {
  Case given;
  std::vector<double> solution, singular, tolerance;

  explicit Reference(const fs::path& stem) {
    const auto input = io::open_netcdf(stem.string() + ".in.h5");
    const auto expected = io::open_netcdf(stem.string() + ".expected.h5");
    const io::Shape shape = input->header().find("rhs")->shape();
    given = {{shape[0], 1},
             shape[1],
             input->header().attributes.numbers("periodic").at(0) == 1,
             {read(*input, "lower"), read(*input, "diagonal"), read(*input, "upper"), read(*input, "rhs")}};
    solution = read(*expected, "solution");
    singular = read(*expected, "singular");
    tolerance = read(*expected, "tolerance");
  }

  /// Returns the largest share of its tolerance that any system used.
  [[nodiscard]] double judge(const Result& found) const {
    double used = 0;
    for (std::size_t system = 0; system < given.count(); ++system) {
      const tdma::Status status = found.status[system];
      EXPECT_TRUE(singular[system] == 1 ? status == tdma::Status::singular : status <= tdma::Status::pivoted)
          << "system " << system;
      double error = 0, size = 0;
      for (std::size_t i = system * given.rows; i < (system + 1) * given.rows; ++i) {
        EXPECT_EQ(std::isnan(found.solution[i]), singular[system] == 1) << "system " << system;
        error = std::max(error, std::abs(found.solution[i] - solution[i]));
        size = std::max(size, std::abs(solution[i]));
      }
      if (error == 0) continue;
      EXPECT_LE(error, tolerance[system] * size) << "system " << system;
      used = std::max(used, error / (tolerance[system] * size));
    }
    return used;
  }
};

template <class Where>
double judge_all_ways(const Reference& reference) {
  const Case& given = reference.given;
  Random random(1);
  double used = 0;
  for (Recipe recipe : {Recipe(), Recipe::contiguous()}) {
    recipe.ranks = world();
    for (const auto& cuts : {even_cuts(given.rows, world().size()), random_cuts(random, given.rows, world().size())})
      used = std::max(used, reference.judge(solve_cut(given, cuts, world(),
                                                      [&](const Case& part) { return solve<Where>(part, recipe); })));
  }
  for (const Recipe& recipe : {Recipe{.factored = true}, Recipe{.method = tdma::Method::team}}) {
    if (world().size() == 1) used = std::max(used, reference.judge(solve<Where>(given, recipe)));
  }
  return used;
}

template <class Where>
void judge_folder(const fs::path& folder, std::size_t expected_cases) {
  std::set<fs::path> stems;
  for (const auto& file : fs::directory_iterator(folder)) stems.insert(folder / file.path().stem().stem());
  EXPECT_GE(stems.size(), expected_cases);
  double used = 0;
  for (const fs::path& stem : stems) {
    SCOPED_TRACE(stem.filename());
    used = std::max(used, judge_all_ways<Where>(Reference(stem)));
  }
  if (world().is_first()) std::printf("%zu cases use up to %.1f%% of their tolerance\n", stems.size(), 100 * used);
}

GEOKOS_KERNEL_SUITE(TdmaRanksReference, EveryShape);

TYPED_TEST(TdmaRanksReference, TheProjectsCasesPass) {
  judge_folder<TypeParam>(GEOKOS_SOURCE_DIR "/tests/data/tdma", 12);
}

TYPED_TEST(TdmaRanksReference, AllCasesPass) {
  const fs::path folder = reference_data() / "tdma/reference";
  if (!fs::exists(folder) && !requires_reference_data()) GTEST_SKIP() << folder << " is absent";
  judge_folder<TypeParam>(folder, 42);
}

}  // namespace
}  // namespace geokos::test
