// CTest runs this on 1 to 4 ranks.

#include "geokos/core/ranks.hpp"

#include "support/errors.hpp"
#include "support/world.hpp"

namespace geokos {
namespace {

const Ranks& ranks = test::world();

TEST(Ranks, SharesAreContiguousAndEven) {
  for (const std::size_t items : {0, 1, 3, 1001}) {
    const ItemRange share = ranks.share(items);
    const auto count = static_cast<double>(share.count);
    EXPECT_EQ(ranks.sum(count), items);
    EXPECT_LE(ranks.max(count) + ranks.max(-count), 1);
    std::string end_before = "0";
    for (int rank = 0; rank < ranks.size(); ++rank) {
      EXPECT_EQ(ranks.broadcast(concat(share.first), rank), end_before);
      end_before = ranks.broadcast(concat(share.end()), rank);
    }
  }
}

TEST(Ranks, AFailureOnOneRankReachesAllWithItsMessageAndCause) {
  for (int culprit = 0; culprit < ranks.size(); ++culprit) {
    const auto work = [&] {
      if (ranks.rank() == culprit) fail_machine("disk ", culprit, " is full");
      if (ranks.rank() > culprit) fail("a later failure");
    };
    EXPECT_ERROR(ranks.together(work), concat("disk ", culprit, " is full"));
    EXPECT_THAT([&] { ranks.together(work); },
                ::testing::Throws<Error>(::testing::Property(&Error::cause, Error::Cause::machine)));
  }
  EXPECT_ERROR(ranks.together([] { throw std::bad_alloc(); }), "out of memory");
  EXPECT_NO_THROW(ranks.together([] {}));
}

TEST(Ranks, ArraysAreAddedInTheOrderOfTheRanks) {
  const auto term = [](int rank, std::size_t i) { return 1 / (3.0 + rank + static_cast<double>(i)); };
  for (const std::size_t count : {0, 1, 1'100'003}) {
    std::vector<double> values(count);
    std::vector<double> expected(count);
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = term(ranks.rank(), i);
      for (int rank = 0; rank < ranks.size(); ++rank) expected[i] += term(rank, i);
    }
    ranks.sum(values);
    EXPECT_TRUE(values == expected);
  }
}

TEST(Ranks, LocalRanksShareOneNode) {
  EXPECT_EQ(ranks.size_on_node(), ranks.size());
  EXPECT_EQ(ranks.rank_on_node(), ranks.rank());
}

}  // namespace
}  // namespace geokos
