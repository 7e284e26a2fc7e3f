#include <gtest/gtest.h>

#include "engine/cpu/cpu.h"

namespace mfaktd::cpu {
namespace {

TEST(CpuEngine, AgreesWithGmp) {
  const auto engine = open_engine({2, false});
  for (const u64 p : {1009ULL, 66362159ULL, 281474976710597ULL}) {
    for (const int bits : {70, 96}) {
      const Number number{p};
      const Classes classes({number, bits - 1, bits});
      const Span span = classes.spans({0, 200})[0];
      const Findings found = engine->run({.number = number,
                                          .kernel = "cpu_scalar96",
                                          .spans = {span},
                                          .window = kEveryResidue,
                                          .sieve_limit = 1000});
      u64 survivors = 0;
      for (u64 i = 0; i < span.count; ++i) {
        u32 d = 2;
        while (d <= 1000 && number.candidate(span.k(i)) % d != 0) ++d;
        if (d <= 1000) continue;
        const Sample expected{span.k(i), power_of_two_mod(-static_cast<i64>(p), number.candidate(span.k(i)))};
        ASSERT_TRUE(found.samples.at(survivors++) == expected);
      }
      EXPECT_EQ(found.tested, survivors);
    }
  }
}

}  // namespace
}  // namespace mfaktd::cpu
