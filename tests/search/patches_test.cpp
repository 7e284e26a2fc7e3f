#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "form_oracle.h"
#include "search/form_rows.h"
#include "search/spots.h"
#include "search/stage.h"
#include "search/work.h"

namespace mfaktd {
namespace {

FormRows rows_of(const Patches& patches, Interval rows) {
  const Stage level{patches.number(), patches.bits() - 1, patches.bits()};
  return {level.number, patches.form(), level.hi, rows, level.first_k(), level.last_k()};
}

std::vector<u128> primes_in(const FormRows& rows) {
  std::vector<u128> primes;
  for (const u128 k : Work{.form_rows = rows}.list()) {
    if (is_prime(rows.number.candidate(k))) primes.push_back(rows.number.candidate(k));
  }
  std::ranges::sort(primes);
  return primes;
}

// Adds to `mirrors` the form and the x modulo p (1 or -1) of each prime in a patch that is its own mirror
// image.
void check_cover(const Patches& patches, const std::vector<u128>& primes,
                 std::set<std::tuple<NumberKind, Form, bool>>& mirrors) {
  const auto [p, kind] = patches.number();
  std::vector<u128> due;
  for (const u128 q : primes) {
    const std::optional<u128> row = patches.locate(q);
    ASSERT_EQ(row.has_value(), due_form(kind, q) == patches.form()) << static_cast<u64>(q);
    if (!row) continue;
    due.push_back(q);
    EXPECT_TRUE(has_power_character(kind, patches.form(), q));
    EXPECT_EQ(std::ranges::count(Work{.form_rows = rows_of(patches, {*row, *row + 1})}.list(),
                                 patches.number().k_of(q)),
              1);
    const Point origin = patches.origins(*row / patches.rows(), 1)[0];
    if (patches.is_mirrored(origin.y)) mirrors.emplace(kind, patches.form(), (origin.x + 1) % i64(p) == 0);
  }
  EXPECT_EQ(primes_in(rows_of(patches, {0, patches.all_rows()})), due);
}

TEST(Patches, HoldEachPrimeWithThePowerCharacterOnceAndNoOther) {
  std::set<std::tuple<NumberKind, Form, bool>> mirrors;
  for (u64 p = 5; p < 1250; ++p) {
    if (!is_prime(p)) continue;
    ASSERT_NO_FATAL_FAILURE(check_each_level(
        p, p < 40 ? 40'000 : 2000, [&](Number number, Form form, int bits, const std::vector<u128>& primes) {
          check_cover({number, form, bits}, primes, mirrors);
        }));
  }
  EXPECT_EQ(mirrors.size(), 8);
}

TEST(Patches, LocateNoPrimeOfAnotherLevelOrExponent) {
  EXPECT_NE(Patches({29}, Form::kOctic, 8).locate(233), std::nullopt);
  EXPECT_EQ(Patches({29}, Form::kOctic, 7).locate(233), std::nullopt);
  EXPECT_EQ(Patches({29}, Form::kOctic, 9).locate(233), std::nullopt);
  EXPECT_EQ(Patches({31}, Form::kOctic, 8).locate(233), std::nullopt);
}

TEST(Patches, ListExactlyThePointsThatAreCandidatesUpToBothEndsOfARange) {
  Random random(1);
  for (const u64 p : {5, 7, 11, 13}) {
    for (const NumberKind kind : kBothKinds) {
      for (const Form form : kBothForms) {
        const Patches patches({p, kind}, form, 20);
        FormRows rows = rows_of(patches, {0, patches.all_rows()});
        for (int narrowings = 0; narrowings < 4; ++narrowings) {
          std::vector<u128> ks;
          const auto k_at = rows.k_at_point();
          for (u64 point = 0; point < patches.count() * patches.points(); ++point) {
            if (const auto k = k_at(point)) ks.push_back(*k);
          }
          ASSERT_EQ(Work{.form_rows = rows}.list(), ks) << p;
          const u128 one = ks[random() % ks.size()];
          const u128 other = ks[random() % ks.size()];
          std::tie(rows.least_k, rows.greatest_k) = std::minmax(one, other);
        }
      }
    }
  }
}

TEST(Patches, OriginsAreOnTheConicInTheFirstCellWhereverTheirListStarts) {
  Random random(2);
  for (const u64 p : {5ULL, 147232741ULL, 549755813927ULL, 1099511627689ULL}) {
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, std::min(2 * bit_length(p) + 20, 96));
      const u64 count = std::min<u64>(patches.count(), 501);
      for (const u64 first : {u64{0}, random() % (patches.count() - count + 1), patches.count() - count}) {
        u64 patch = first;
        for (const Point origin : patches.origins(first, count)) {
          ASSERT_EQ(patches.value(origin) % p, 1) << p;
          ASSERT_LT(static_cast<u64>(origin.x - patches.corner().x), patches.step().x);
          ASSERT_LT(static_cast<u64>(origin.y - patches.corner().y), patches.step().y);
          ASSERT_EQ(patches.origins(patch++, 1)[0], origin);
        }
      }
    }
  }
}

// A row's density depends on the small primes that divide its y, so only many rows together are near the
// mean.
TEST(Patches, ExpectTheTrueCountInSomeRowsOfALargePatch) {
  for (const Form form : kBothForms) {
    const Patches patches({1009, form == Form::kOctic ? NumberKind::kWagstaff : NumberKind::kMersenne}, form,
                          46);
    const u32 height = patches.rows();
    for (const u64 patch : {0, 77}) {  // the first is its own mirror image
      for (const Interval rows :
           {Interval{0, 105}, {height / 2 - 105, height / 2 + 105}, {height - 105, height}}) {
        const Interval own{patch * height + rows.begin, patch * height + rows.end};
        const double expected = patches.expected_primes(own);
        EXPECT_NEAR(primes_in(rows_of(patches, own)).size(), expected, 4 * std::sqrt(expected))
            << name_of(form) << " " << patch << " " << static_cast<u32>(rows.begin);
      }
    }
  }
}

TEST(Patches, ExpectationsAddUpAcrossAnyCuts) {
  Random random(3);
  for (const u64 p : {5, 7, 11, 13}) {
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, 30);
      const double whole = patches.expected_primes({0, patches.all_rows()});
      double sum = 0;
      for (u128 at = 0, end = 0; at < patches.all_rows(); at = end) {
        end = std::min(patches.all_rows(), at + 1 + random() % (3 * patches.rows()));
        sum += patches.expected_primes({at, end});
      }
      EXPECT_NEAR(sum, whole, whole * 1e-3) << p;
    }
  }
}

}  // namespace
}  // namespace mfaktd
