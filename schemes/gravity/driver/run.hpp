#pragma once
// A gravity run's input and outcome, and the files and summary that tell of them.

#include "body.hpp"
#include "survey.hpp"

namespace geokos::driver {

/// Projects geographic stations if the model's file says how. Throws if the two cannot be matched.
void match_coordinates(const GravitySettings& settings, const BodyInput& body, Survey& survey);

/// Adds to the settings' warnings, for input that can be run but can hardly be meant.
void warn_of_doubts(const GravitySettings& settings, const BodyInput& body, const Survey& survey,
                    std::span<const gravity::Point> topography);
struct Burials {
  std::size_t count = 0;
  double deepest = 0, highest = 0;  ///< [m] under and over the ground
};
/// For a terrain: counts the stations under the top of their column, and warns of them.
Burials count_buried(const GravitySettings& settings, const BodyInput& body, const Survey& survey);

struct FitInput {
  gravity::Components components;
  gravity::Observations observed;
  gravity::InversionSettings settings;
  gravity::Property property = gravity::Property::density;
};
FitInput prepare_fit(const GravitySettings& settings, const BodyInput& body, const Survey& survey,
                     std::vector<gravity::Point> topography);

struct GravityRun {
  GravitySettings settings;
  Survey survey;
  BodyInput body;
  std::optional<FitInput> fit;
  Burials burials{};
  gravity::Components components{};
  std::vector<Reduction> reductions{};

  // Of the last run, whole on every rank.
  gravity::Result result{};
  std::optional<gravity::Inversion> inversion{};
  gravity::Split split = gravity::Split::stations;

  [[nodiscard]] bool has_trend(std::size_t place) const;
  /// The trend that the inversion fitted to the component in this place, at each station.
  [[nodiscard]] std::vector<double> regional(std::size_t place) const;
  /// Observed less predicted and less that trend; empty if the component was not observed.
  [[nodiscard]] std::vector<double> residuals(std::size_t place) const;
  [[nodiscard]] std::vector<double> reduced(const Reduction& reduction) const;
  /// The inversion's property, or else the input's density. A magnetization has all cells' east parts, then north, then
  /// up. Cells of a grid that have no mass are NaN.
  [[nodiscard]] std::vector<double> model_values() const;
};

struct ResultArray {
  io::Variable variable;
  std::function<std::vector<double>()> values;
};
/// These refer to `run`.
std::vector<ResultArray> result_arrays(const GravityRun& run);
/// Throws if the run cannot give a file that its keys ask for.
std::vector<Export> gravity_exports(const GravityRun& run);

Report gravity_report(const GravityRun& run, const Ranks& ranks);

}  // namespace geokos::driver
