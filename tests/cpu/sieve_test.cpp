#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "conformance/reference.h"
#include "engine/cpu/methods/class_sieve.h"
#include "engine/cpu/methods/extract.h"
#include "engine/cpu/methods/orbit_listing.h"
#include "engine/cpu/methods/stack_sieve.h"
#include "engine/cpu/methods/tile_sieve.h"
#include "search/gmp.h"

namespace mfaktd::cpu {
namespace {

// Runs on each instruction set that the processor has.
class CpuSieve : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  void check(const SievingPrimes& primes, u32 limit, const KRun& run) {
    constexpr u32 kGuard = 0x5a5a5a5a;
    std::vector<u32> bitmap(divide_up<u64>(run.count, 32) + 1, kGuard);
    sieve.write(primes, limit, run, bitmap);
    std::vector<u32> expected(bitmap.size());
    u64 i = 0;
    for (const bool survives : conformance::reference_survivors({primes.exponent()}, run, limit)) {
      expected[i / 32] |= u32{survives} << i % 32;
      ++i;
    }
    expected.back() = kGuard;
    EXPECT_TRUE(bitmap == expected) << "p = " << primes.exponent() << ", limit " << limit << ", count "
                                    << run.count;
  }

  Sieve sieve;
  Random random{4};
};

TEST_P(CpuSieve, MatchesTheReferenceOnRandomRuns) {
  for (int bits = 2; bits <= kMaxExponentBits; ++bits) {
    const SievingPrimes primes(conformance::random_exponent(bits, random), 70000);
    for (int round = 0; round < 2; ++round) {
      const u128 k = (u128{random()} << 64 | random()) >> (34 + bits + random() % 40);
      check(primes, (random() % 70000) >> random() % 12, {k, 1 + (random() % 100000 >> random() % 16)});
    }
  }
}

TEST_P(CpuSieve, MatchesTheReferenceAcrossSegments) {
  const SievingPrimes primes(66362159, 3 * Sieve::kSegmentBits);
  check(primes, primes.limit(), {power_of_two(68), 2 * Sieve::kSegmentBits + 1});
  check(primes, 20000, {12345, Sieve::kSegmentBits - 1});
}

TEST_P(CpuSieve, RefusesBuffersThatAreTooShort) {
  const SievingPrimes primes(1009, 1000);
  std::vector<u32> buffer(63);
  EXPECT_THROW(sieve.write(primes, 1000, {1, 63 * 32 + 1}, buffer), std::length_error);
  EXPECT_THROW(sieve.write(primes, 1001, {1, 1}, buffer), std::invalid_argument);
  EXPECT_THROW(extract_survivors(std::vector<u64>(1), 0, buffer), std::length_error);
}

TEST_P(CpuSieve, ExtractsEachSetBit) {
  std::vector<u64> words{0, ~u64{0}, 1, u64{1} << 63};
  for (int i = 0; i < 500; ++i) words.push_back(i % 2 == 0 ? random() : random() & random() >> 1);
  words.push_back(~u64{0});
  std::vector<u32> expected;
  for (u32 i = 0; i < 64 * words.size(); ++i) {
    if ((words[i / 64] >> i % 64 & 1) != 0) expected.push_back(1000 + i);
  }
  std::vector<u32> indexes(64 * words.size());
  indexes.resize(extract_survivors(words, 1000, indexes));
  EXPECT_EQ(indexes, expected);
}

TEST_P(CpuSieve, StrikesOnlyMultiplesInAFormsTileAndNearlyAllOfThem) {
  constexpr u32 kLimit = 3000;
  mpz_class small_primes;
  mpz_primorial_ui(small_primes.get_mpz_t(), kLimit);
  FormSieve form_sieve;
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    const Patches patches({147232741}, form, 76);
    const FormTables tables({patches, {patches, 1 << 18, 1024}, kLimit});
    const Tile tile{{patches.origins(999, 1)[0], patches.step(), patches.d()},
                    3,
                    patches.rows() - 5,
                    power_of_two(75),
                    power_of_two(76)};
    const std::span<const u32> places = form_sieve.survivors(tables, tables.common.cell(0, 0), tile);
    std::vector<u32> in_ring;
    std::vector<u32> rough;
    for (u32 place = tile.first_row << Grid::kColumnBits; Grid::row_of(place) < tile.end_row; ++place) {
      if (bit_length(tile.grid.value(place)) != 76) continue;
      in_ring.push_back(place);
      if (gcd(to_mpz(tile.grid.value(place)), small_primes) == 1) rough.push_back(place);
    }
    EXPECT_TRUE(std::ranges::includes(in_ring, places));
    EXPECT_TRUE(std::ranges::includes(places, rough));
    EXPECT_LT(places.size(), rough.size() * 103 / 100);
  }
}

// Where the phases err most: at the ends of a step, beside the edges of the ring's cells, and with the
// greatest pieces.
i64 awkward_offset(i64 step, Random& random) {
  const i64 any = static_cast<i64>(random() % step);
  const i64 beside_edge = step * static_cast<i64>(random() % 65) / 64 + static_cast<i64>(random() % 3) - 1;
  const i64 great_pieces = (any >> 32 << 32) + (random() % 2 == 0 ? 0x7fff7fff : 0x7fff8000);
  return std::clamp<i64>(std::array{any, beside_edge, great_pieces}[random() % 3], 0, step - 1);
}

TEST_P(CpuSieve, AStackLosesOnlyMultiplesAndPointsOutsideTheRing) {
  constexpr u32 kLimit = forms::StackTables::kGreatestListed;
  const mpz_class primes = mpz_class::primorial(kLimit);
  StackSieve stack;
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    const Patches patches({conformance::exponent_for(96, form == Form::kOctic ? 14 : 11)}, form, 96);
    forms::StackTables tables(patches, {.pattern_limit = 60, .list_bytes = 256 << 20}, kLimit);
    const auto points = static_cast<u32>(patches.points());
    for (u32 done = 0; done < 30000; done += StackSieve::kPatches * points) {
      std::vector<Point> middles;
      std::vector<Point> origins;
      while (origins.size() < StackSieve::kPatches) {
        const auto [x, y] = middles.emplace_back(
            Point{awkward_offset(patches.step().x, random), awkward_offset(patches.step().y, random)});
        origins.push_back({patches.corner().x + x, patches.corner().y + y});
      }
      stack.sieve(tables, middles);
      for (size_t patch = 0; patch < origins.size(); ++patch) {
        const std::span<const u32> survivors = stack.survivors(patch, 0, points);
        for (u32 bit = 0; bit < points; ++bit) {
          const u128 q =
              patches.value(patches.at(origins[patch], bit % patches.columns(), bit / patches.columns()));
          if (bit_length(q) != 96 || std::ranges::binary_search(survivors, bit)) continue;
          // These origins are in no coset, so 2, and 3 for the cubic form, may divide a value. They are not
          // sieved.
          ASSERT_NE(gcd(mpz_class(primes / (form == Form::kOctic ? 2 : 6)), to_mpz(q)), 1) << bit;
        }
      }
    }
  }
}

TEST_P(CpuSieve, AStackOfOrbitsLosesOnlyMultiplesAndPointsOutsideTheRing) {
  constexpr u32 kLimit = forms::StackTables::kGreatestListed;
  constexpr i64 kExponent = (i64{1} << Orbits::kMostExponentBits) - 87;
  const mpz_class primes = mpz_class::primorial(kLimit);
  StackSieve stack;
  for (const Form form : {Form::kOctic, Form::kCubic}) {
    const Orbits orbits({kExponent}, form, form == Form::kOctic ? 88 : 91);
    const forms::StackTables tables(orbits, {.pattern_limit = 60, .list_bytes = 256 << 20}, kLimit);
    const auto offsets = orbits.offsets();
    const Point extent = orbits.squared_up(orbits.corners()[2]);
    for (size_t done = 0; done < 15000; done += offsets->size()) {
      Point phased{awkward_offset(extent.x * kExponent, random),
                   awkward_offset(extent.y * kExponent, random)};
      if (orbits.is_cubic()) phased.x ^= (phased.x ^ phased.y) & 1;
      const Point origin{orbits.is_cubic() ? (phased.x - phased.y) / 2 : phased.x, phased.y};
      stack.sieve(tables, std::array{phased});
      const std::span<const u32> survivors = stack.survivors(0, 0, orbits.points());
      for (u32 bit = 0; bit < offsets->size(); ++bit) {
        const u128 q = orbits.value(orbits.at(origin, (*offsets)[bit].steps));
        if (bit_length(q) != orbits.bits() || std::ranges::binary_search(survivors, bit)) continue;
        ASSERT_NE(gcd(mpz_class(primes / (form == Form::kOctic ? 2 : 6)), to_mpz(q)), 1) << bit;
      }
    }
  }
}

// The short conics have poles, and origins on each side of the triangle.
TEST_P(CpuSieve, ListsTheOrbitsThatTheSearchSpaceHas) {
  for (const u64 p :
       {u64{521}, u64{541}, u64{577}, u64{599}, u64{613}, u64{4294967291}, (u64{1} << 40) - 87}) {
    for (const Form form : {Form::kOctic, Form::kCubic}) {
      const Orbits orbits({p}, form, 2 * bit_length(p) + 9);
      const u64 rows = std::min<u64>(orbits.all_rows(), kMostListedRows - random() % 40);
      for (const u64 first : {u64{0}, static_cast<u64>(orbits.all_rows()) - rows})
        EXPECT_EQ(list_orbits(orbits, first, rows), orbits.in_rows(first, rows)) << p;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, CpuSieve, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& each) { return hwy::TargetName(each.param); });

}  // namespace
}  // namespace mfaktd::cpu
