// The quick test of exponents, against GMP's.
#include <gtest/gtest.h>

#include "search/montgomery.h"

namespace mfaktd {
namespace {

TEST(IsOddPrime, AgreesWithGmpAtEveryBitLength) {
  for (u64 n = 0; n < 20000; ++n) ASSERT_EQ(is_odd_prime(n), n != 2 && is_prime(n)) << n;
  for (int bits = 15; bits <= kMaxExponentBits; ++bits) {
    for (u64 step = 1; step < 2000; ++step) {
      for (const u64 n : {(u64{1} << bits) - step, (step << (bits - 11)) + 1})
        ASSERT_EQ(is_odd_prime(n), is_prime(n)) << n;
    }
  }
}

// These are the least composites that pass for the first one to six bases.
TEST(IsOddPrime, RejectsStrongPseudoprimes) {
  for (const u64 n : std::to_array<u64>({2047, 1373653, 25326001, 3215031751, 2152302898747, 3474749660383}))
    EXPECT_FALSE(is_odd_prime(n)) << n;
}

}  // namespace
}  // namespace mfaktd
