#pragma once
// Which predictors each version has, and which of them a channel's coefficients multiply.

#include "geokos/rtm/coefficients.hpp"

namespace geokos::rtm {

struct GasRule {
  std::vector<std::string_view> predictors;  ///< none if the version has no such gas
  std::size_t coefficients = 0;
  std::vector<int> corrected{};  ///< the predictors of the correction, from 1
};

GasRule rule_for(int version, Gas gas);

/// The predictor, from 1, of each coefficient. Coefficients beyond the list are ignored.
std::vector<int> predictors_of(int version, Gas gas, const Channel& channel);

}  // namespace geokos::rtm
