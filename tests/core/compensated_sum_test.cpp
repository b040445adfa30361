#include "geokos/core/compensated_sum.hpp"

#include <gtest/gtest.h>

namespace geokos::test {

TEST(CompensatedSum, KeepsWhatAPlainSumRoundsAway) {
  CompensatedSum cancelling, tenths;
  for (const double term : {1.0, 1e100, 1.0, -1e100}) cancelling += term;
  for (int i = 0; i < 1000; ++i) tenths += 0.1;
  EXPECT_EQ(cancelling.value(), 2);
  EXPECT_EQ(tenths.value(), 100);
}

}  // namespace geokos::test
