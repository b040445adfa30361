#pragma once
// An inversion's keys and files, as the library takes them.

#include "body.hpp"
#include "survey.hpp"

namespace geokos::driver {

struct FitInput {
  gravity::Components components;
  gravity::Observations observed;
  gravity::InversionSettings settings;
};

FitInput prepare_fit(const GravitySettings& settings, const BodyInput& body, const Survey& survey);

}  // namespace geokos::driver
