#pragma once
// Input that can be run, but can hardly be meant.

#include "body.hpp"
#include "survey.hpp"

namespace geokos::driver {

/// Adds to the settings' warnings.
void warn_of_doubts(const GravitySettings& settings, const BodyInput& body, const Survey& survey);

}  // namespace geokos::driver
