#include "search/orbits.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "form_oracle.h"
#include "search/stage.h"
#include "search/work.h"

namespace mfaktd {
namespace {

std::vector<u128> primes_in_orbits(const Orbits& orbits, Interval rows) {
  std::vector<u128> primes;
  for (const u128 k : Work{.form_rows = FormRows::of(orbits, rows)}.list()) {
    if (is_prime(orbits.number().candidate(k))) primes.push_back(orbits.number().candidate(k));
  }
  std::ranges::sort(primes);
  return primes;
}

// The form, and the side of its triangle that an origin is on.
using Sides = std::set<std::tuple<NumberKind, Form, int>>;

void check_cover(const Orbits& orbits, const std::vector<u128>& primes, Sides& sides) {
  const NumberKind kind = orbits.number().kind;
  std::vector<u128> due;
  for (const u128 q : primes) {
    const std::optional<u128> row = orbits.locate(q);
    ASSERT_EQ(row.has_value(), due_form(kind, q) == orbits.form()) << static_cast<u64>(q);
    if (!row) continue;
    due.push_back(q);
    const Work work{.form_rows = FormRows::of(orbits, {*row, *row + 1})};
    ASSERT_EQ(std::ranges::count(work.list(), orbits.number().k_of(q)), 1) << static_cast<u64>(q);
    const Point origin = orbits.in_rows(static_cast<u64>(*row), 1).at(0).origin;
    if (orbits.has_mirror(origin))
      sides.emplace(kind, orbits.form(), origin.y == 0 ? 0 : origin.x == origin.y ? 1 : 2);
  }
  EXPECT_EQ(primes_in_orbits(orbits, {0, orbits.all_rows()}), due);
}

TEST(Orbits, HoldEachPrimeWithThePowerCharacterOnceAndNoOther) {
  Sides sides;
  for (u64 p = 5; p < 400; ++p) {
    if (!is_prime(p)) continue;
    ASSERT_NO_FATAL_FAILURE(
        check_each_level(p, p < 40 ? 20'000 : 40 * p,
                         [&](Number number, Form form, int bits, const std::vector<u128>& primes) {
                           check_cover({number, form, bits}, primes, sides);
                         }));
  }
  EXPECT_EQ(sides.size(), 2 * (2 + 3));
}

TEST(Orbits, HoldTheCandidatesOfTheirPatches) {
  for (const auto& [p, bits] : {std::pair<u64, int>{601, 27}, {1500000001, 74}, {1099511627689, 89}}) {
    for (const NumberKind kind : kBothKinds) {
      for (const Form form : kBothForms) {
        const Orbits orbits({p, kind}, form, bits);
        const Patches patches({p, kind}, form, bits);
        const u64 rows = patches.rows() * shape_of(form, kind).cosets.size();
        for (const auto& [row, origin] : orbits.in_rows(1, 100)) {
          if (orbits.has_mirror(origin)) continue;
          std::vector<u128> due;
          for (const u128 t : orbits.conic_points_of(origin))
            std::ranges::copy(Work{.form_rows = FormRows::of(patches, {t * rows, (t + 1) * rows})}.list(),
                              std::back_inserter(due));
          std::vector<u128> ks = Work{.form_rows = FormRows::of(orbits, {row, row + 1})}.list();
          std::ranges::sort(due);
          std::ranges::sort(ks);
          ASSERT_EQ(ks, due) << p << " " << row;
        }
      }
    }
  }
}

TEST(Orbits, ListWhatTheyGiveForEachPoint) {
  for (const Form form : kBothForms) {
    const Work work{.form_rows = FormRows::of(Orbits({601}, form, 27), {0, 301})};
    const auto k_at = work.k_at_point();
    std::vector<u128> ks;
    for (u64 point = 100; point < work.size() - 100; ++point) {
      if (const std::optional<u128> k = k_at(point)) ks.push_back(*k);
    }
    EXPECT_EQ(work.list(std::array{Interval{100, 7777}, Interval{7777, work.size() - 100}}), ks);
  }
}

TEST(Orbits, HaveOriginsOnTheConicAndInTheTriangleForTheGreatestExponents) {
  for (const u64 p : {u64{4294967291}, (u64{1} << Orbits::kMostExponentBits) - 87}) {
    for (const Form form : kBothForms) {
      const Orbits orbits({p}, form, 2 * bit_length(p) + 10);
      const auto found = orbits.in_rows(static_cast<u64>(orbits.all_rows()) - 6000, 6000);
      EXPECT_NEAR(static_cast<double>(found.size() * orbits.rows_an_orbit()), 6000, 600);
      for (const auto& [row, origin] : found) {
        ASSERT_TRUE(orbits.value(origin) % p == 1) << row;
        ASSERT_TRUE(0 <= origin.y && origin.y <= origin.x) << row;
        ASSERT_LE(orbits.squared_up(origin).x,
                  orbits.squared_up(orbits.corners()[2]).x * static_cast<i64>(p));
        ASSERT_EQ(orbits.in_rows(row, 1).at(0).origin, origin);
      }
    }
  }
}

// The kernels' local memory and the tables' 16-bit numbers rest on these.
TEST(Orbits, HaveFewEnoughOffsetsAtTheGreatestSize) {
  for (const NumberKind kind : kBothKinds) {
    for (const Form form : kBothForms) {
      for (const u64 p : {1048583, 1048589}) {
        const Orbits orbits({p, kind}, form, 2 * 20 + Orbits::kMostSizeBits + 1);
        EXPECT_LE(orbits.points(), 14000);
        for (const Orbits::Offset& each : *orbits.offsets())
          ASSERT_LT(std::max(std::abs(each.steps.x), std::abs(each.steps.y)), 440);
      }
    }
  }
}

TEST(Orbits, ExpectTheTrueCount) {
  for (const Form form : kBothForms) {
    const Orbits orbits({200003, form == Form::kOctic ? NumberKind::kWagstaff : NumberKind::kMersenne}, form,
                        43);
    for (const Interval rows : {Interval{0, 70000}, Interval{80000, 90000}}) {
      const double expected = orbits.expected_primes(rows);
      EXPECT_NEAR(static_cast<double>(primes_in_orbits(orbits, rows).size()), expected,
                  4 * std::sqrt(expected));
    }
    // Counting the orbits and taking their mean agree on the whole conic.
    EXPECT_NEAR((orbits.expected_primes({0, 50000}) + orbits.expected_primes({50000, orbits.all_rows()})) /
                    orbits.expected_primes({0, orbits.all_rows()}),
                1, 1e-9);
  }
}

}  // namespace
}  // namespace mfaktd
