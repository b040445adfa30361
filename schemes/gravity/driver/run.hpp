#pragma once
// A gravity run's input and outcome, and the files and summary that tell of them.

#include "body.hpp"
#include "survey.hpp"

namespace geokos::driver {

/// Adds to the settings' warnings, for input that can be run but can hardly be meant.
void warn_of_doubts(const GravitySettings& settings, const BodyInput& body, const Survey& survey);

struct FitInput {
  gravity::Components components;
  gravity::Observations observed;
  gravity::InversionSettings settings;
};
FitInput prepare_fit(const GravitySettings& settings, const BodyInput& body, const Survey& survey);

struct GravityRun {
  GravitySettings settings;
  Survey survey;
  BodyInput body;
  std::optional<FitInput> fit;
  gravity::Components components{};

  // Of the last run, whole on every rank.
  gravity::Result result{};
  std::optional<gravity::Inversion> inversion{};
  gravity::Split split = gravity::Split::stations;

  /// Observed less predicted, for the component in this place; empty if it was not observed.
  [[nodiscard]] std::vector<double> residuals(std::size_t place) const;
  /// The inversion's, or else the input's. Cells of a grid that have no mass are NaN.
  [[nodiscard]] std::vector<double> density() const;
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
