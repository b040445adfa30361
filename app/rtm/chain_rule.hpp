#pragma once
// A model's output lacks some inputs, which are derived from others. A Jacobian by those others must include them.

#include "engine.hpp"
#include "profiles.hpp"

namespace geokos::app {

/// `wanted`, and the Jacobians that flow into them.
std::array<bool, output_count> with_derived_jacobians(const ProfileInput& input, std::array<bool, output_count> wanted);

/// Adds to each Jacobian in a batch's output those of the inputs that are derived from its variable.
void apply_chain_rule(const ProfileInput& input, const ProfilesLayout& layout, ItemRange profiles, std::byte* output);

}  // namespace geokos::app
