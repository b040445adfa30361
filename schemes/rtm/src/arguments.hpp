#pragma once
// The caller's arrays, checked and turned into a Call.

#include "call.hpp"

namespace geokos::rtm {

struct Arguments {
  Product product;
  std::array<Layout, input_count> inputs{};
  std::array<Layout, result_count> results{};
  Layout status{};
  std::array<Layout, variable_count> variables{};  ///< Jacobians, increments or gradients
  Layout of_channels{};                            ///< the change or the weights
};

Call make_call(const Model& model, LevelOrder order, const Arguments& arguments);

/// Throws unless the model can take this many.
void check_levels(std::size_t levels);

}  // namespace geokos::rtm
