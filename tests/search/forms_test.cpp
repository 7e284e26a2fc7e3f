#include "search/forms.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "form_oracle.h"
#include "search/known_factors.h"
#include "search/spots.h"

namespace mfaktd {
namespace {

constexpr NumberKind kWagstaff = NumberKind::kWagstaff;

// A stage, and the bit level above which it has the forms. With orbits, the cubic may start some levels
// later.
struct Case {
  Stage stage;
  int forms_lo;
  SpaceKind kind = SpaceKind::kForms;
  int octic_levels = 0;
};

// The wavefront, more levels than get the forms, the greatest exponents, the widest patches and the least.
// Then small patches, down to the least, and with the greatest exponent. Then orbits likewise.
constexpr Case kCases[] = {
    {{{147232741}, 68, 77}, 71},
    {{{147232741, kWagstaff}, 70, 80}, 74},
    {{{549755813927}, 94, 96}, 95},
    {{{777472127983, kWagstaff}, 95, 96}, 95},
    {{{2965847}, 95, 96}, 95},
    {{{2965847, kWagstaff}, 89, 96}, 90},
    {{{521}, 69, 71}, 69},
    {{{719, kWagstaff}, 1, 36}, 35},
    {{{900000011}, 68, 76}, 71, SpaceKind::kSmallForms},
    {{{4398046511093, kWagstaff}, 94, 96}, 95, SpaceKind::kSmallForms},
    {{{900000011}, 68, 78}, 72, SpaceKind::kOrbits},
    {{{1500000001}, 68, 74}, 69, SpaceKind::kOrbits, 2},
    {{{1099511627689, kWagstaff}, 87, 90}, 88, SpaceKind::kOrbits, 2},
};

u128 below(u128 end, Random& random) {
  const u128 high = random();
  return (high << 64 | random()) % end;
}

bool is_by_form(const Case& each, u128 q) {
  return bit_length(q) > each.forms_lo + (form_of(q) == Form::kCubic ? each.octic_levels : 0);
}

bool is_due(const Case& each, u128 q) {
  const NumberKind kind = each.stage.number.kind;
  return is_by_form(each, q) ? due_form(kind, q).has_value() : base_is_square(kind, q);
}

// How often the work lists this k. Rows can be very long, so only their points with this k are listed.
i64 count_in(std::vector<Work> all, u128 k) {
  i64 count = 0;
  for (Work& work : all) {
    if (k < work.least_k() || k > work.greatest_k()) continue;
    work.form_rows.least_k = work.form_rows.greatest_k = k;
    count += std::ranges::count(work.list(), k);
  }
  return count;
}

// Whether each k of the stage, from the first, gives a prime. Needs candidates above the square root of the
// last.
std::vector<u8> sieve(const Stage& stage) {
  const u64 size = stage.last_k() - stage.first_k() + 1;
  std::vector<u8> flags(size, 1);
  u8* const flag = flags.data();
  const mpz_class step = to_mpz(2 * stage.number.exponent);
  const mpz_class first = to_mpz(stage.number.candidate(stage.first_k()));
  for (mpz_class prime = 3, inverse; prime * prime < to_mpz(power_of_two(stage.hi));
       mpz_nextprime(prime.get_mpz_t(), prime.get_mpz_t())) {
    if (mpz_invert(inverse.get_mpz_t(), step.get_mpz_t(), prime.get_mpz_t()) == 0) continue;
    const mpz_class start = first * (prime - inverse) % prime;
    for (u64 i = to_u128(start), stride = to_u128(prime); i < size; i += stride) flag[i] = 0;
  }
  return flags;
}

TEST(Forms, ServeOnlyPatchesOfMiddlingSize) {
  for (const Case& each : kCases) {
    EXPECT_EQ(why_unsupported(each.stage), std::nullopt);
    EXPECT_TRUE(Forms::serves(each.stage, each.kind)) << each.stage.label();
  }
  for (const Stage& stage :
       {Stage{{509}, 40, 41}, {{521}, 34, 35}, {{521}, 71, 72}, {{777472128049}, 95, 96}}) {
    EXPECT_FALSE(Forms::serves(stage)) << stage.label();
  }
}

TEST(Forms, AStageHasOrbitsOrSmallFormsOnlyIfTheyAddALevel) {
  const auto space = [](const Stage& stage) { return name_of(space_for(stage, true)); };
  EXPECT_EQ(space({{147232741}, 76, 77}), "forms");
  EXPECT_EQ(space({{147232741}, 60, 77}), "forms");  // the seventh level has small patches
  EXPECT_EQ(space({{147232741}, 70, 76}), "orbits");
  EXPECT_EQ(space({{3321932899}, 71, 72}), "orbits");
  EXPECT_EQ(space({{3321932899}, 70, 71}), "classes");
  EXPECT_EQ(space({{1000003}, 54, 55}), "classes");  // too short to repay the tables
  EXPECT_EQ(space({{1099511627689}, 91, 92}), "orbits");
  EXPECT_EQ(space({{1099511627791}, 92, 93}), "small-forms");
  EXPECT_EQ(space_named("small-forms", {{4294967291}, 75, 76}), SpaceKind::kSmallForms);
  EXPECT_EQ(space_named("small-forms", {{4294967311}, 75, 76}), std::nullopt);
  EXPECT_EQ(space_named("orbits", {{147232741}, 76, 77}), std::nullopt);
  EXPECT_EQ(space_named("forms", {{147232741}, 70, 76}), SpaceKind::kForms);
  EXPECT_EQ(space_named("forms", {{900000011}, 75, 76}), std::nullopt);
  EXPECT_EQ(space_named("small-forms", {{147232741}, 76, 77}), std::nullopt);
}

TEST(Forms, WholeStagesHoldEachDuePrimeOnceAndAsManyAsExpected) {
  Random random(1);
  for (const Case& each : {Case{{{719}, 35, 37}, 35}, Case{{{709, kWagstaff}, 32, 36}, 35},
                           Case{{{1031}, 30, 35}, 32, SpaceKind::kSmallForms},
                           Case{{{1019, kWagstaff}, 30, 34}, 31, SpaceKind::kSmallForms},
                           Case{{{1031}, 27, 33}, 28, SpaceKind::kOrbits, 2},
                           Case{{{1019, kWagstaff}, 27, 32}, 28, SpaceKind::kOrbits, 2}}) {
    const Stage& stage = each.stage;
    SCOPED_TRACE(stage.label());
    const Forms forms(stage, each.kind);
    const u128 first_k = stage.first_k();
    std::vector<u8> flags = sieve(stage);
    u8* const flag = flags.data();  // of a prime: one more than the times that it was listed
    std::vector<double> counts(forms.parts({}).size());
    for (u128 at = 0, end = 0; at < forms.size(); at = end) {
      end = std::min(forms.size(), at + 1 + below(1 + (forms.size() >> (3 + random() % 20)), random));
      const auto cut = static_cast<int>(stage.lo + 1 + random() % (stage.hi - stage.lo - 1));
      for (const Stage& levels : {Stage{stage.number, stage.lo, cut}, {stage.number, cut, stage.hi}}) {
        for (const Work& work : forms.work({at, end}, levels)) {
          const u128 least = levels.first_k();
          const u128 greatest = levels.last_k();
          for (const u128 k : work.list()) {
            if (k < least || k > greatest) FAIL() << "a candidate is outside its levels";
            if (flag[k - first_k] == 0) continue;
            ++flag[k - first_k];
            const u128 q = stage.number.candidate(k);
            ++counts[forms.part_of(q)];
            if (k % 101 != 0) continue;
            ASSERT_TRUE(Interval({at, end}).holds(forms.locate(q).value_or(end)));
          }
        }
      }
    }
    for (u64 i = 0, size = flags.size(); i < size; ++i) {
      if (flag[i] != 0 && flag[i] - 1 != int{is_due(each, stage.number.candidate(first_k + i))}) {
        FAIL() << "k = " << static_cast<u64>(first_k + i) << " was listed " << flag[i] - 1 << " times";
      }
    }
    const std::vector<SearchSpace::Part> parts = forms.parts(forms.whole());
    for (size_t i = 0; i < parts.size(); ++i) {
      EXPECT_NEAR(counts[i], parts[i].primes, 3 * std::sqrt(counts[i])) << i;
    }
  }
}

TEST(Forms, LocateEachDuePrimeAtTheOneIndexWhoseWorkHoldsIt) {
  Random random(2);
  for (const Case& each : kCases) {
    const Stage& stage = each.stage;
    const Number& number = stage.number;
    SCOPED_TRACE(stage.label());
    const Forms forms(stage, each.kind);
    const std::vector<SearchSpace::Part> parts = forms.parts({});
    for (int bits = std::max(stage.lo, each.forms_lo - 1); bits <= std::min(stage.hi + 1, 97); ++bits) {
      const u128 edge = number.last_k_below(bits - 1);
      for (const u128 first : {edge - 500, edge + below(edge, random)}) {
        for (u128 k = first; k < first + 1000; ++k) {
          const u128 q = number.candidate(k);
          if (!is_prime(q)) continue;
          const std::optional<u128> index = forms.locate(q);
          ASSERT_EQ(index.has_value(), stage.holds(q) && is_due(each, q));
          if (!index) continue;
          ASSERT_LT(*index, forms.size());
          EXPECT_EQ(count_in(forms.work({*index, *index + 1}, stage), k), 1);
          const Interval near{std::max<u128>(*index, 9) - 9, std::min(*index + 9, forms.size())};
          EXPECT_EQ(count_in(forms.work(near, stage), k), 1);
          const SearchSpace::Part& part = parts.at(forms.part_of(q));
          EXPECT_TRUE(part.levels.holds(q));
          EXPECT_EQ(part.form, is_by_form(each, q) ? due_form(number.kind, q) : Form::kNone);
        }
      }
    }
  }
}

TEST(Forms, SpotsHoldOnlyCandidatesOfTheirWork) {
  Random random(3);
  for (const Case& each : kCases) {
    const Stage& stage = each.stage;
    SCOPED_TRACE(stage.label());
    const Forms forms(stage, each.kind);
    const u128 length = std::min(forms.size() / 100, power_of_two(36));
    for (const u128 at : {u128{0}, below(forms.size() - length, random), forms.size() - length}) {
      for (Work& work : forms.work({at, at + length}, stage)) {
        const std::vector<Interval> spots =
            Spots::at_random(work.size(), 1e-12, 1, random).among({0, work.size()});
        const std::vector<u128> ks = work.list(spots);
        std::vector<u128> one_by_one;
        const auto k_at = work.k_at_point();
        for (const auto [begin, end] : spots) {
          for (auto point = static_cast<u64>(begin); point < end; ++point) {
            if (const std::optional<u128> k = k_at(point)) one_by_one.push_back(*k);
          }
        }
        EXPECT_EQ(ks, one_by_one);
        EXPECT_TRUE(std::ranges::all_of(ks, work.membership()));
        for (const u128 k : ks) {
          if (!is_prime(stage.number.candidate(k))) continue;
          EXPECT_TRUE(
              Interval({at, at + length}).holds(forms.locate(stage.number.candidate(k)).value_or(-1)));
        }
      }
    }
  }
}

TEST(Forms, EdgesAreShortAndNeverEmptyAndReachBothEnds) {
  for (const Case& each : kCases) {
    const Forms forms(each.stage, each.kind);
    const auto [number, lo, hi] = each.stage;
    for (const Stage& levels : {Stage{number, std::max(lo, 30), hi}, {number, hi - 1, hi}}) {
      for (const u64 length : {8, 64, 1000}) {
        SCOPED_TRACE(levels.label() + " " + std::to_string(length));
        std::vector<u128> all;
        for (const Work& work : forms.edges(levels, length)) {
          const std::vector<u128> ks = work.list();
          EXPECT_FALSE(ks.empty());
          EXPECT_LE(ks.size(), 3 * length + 2);
          EXPECT_TRUE(std::ranges::all_of(ks, work.membership()));
          all.insert(all.end(), ks.begin(), ks.end());
        }
        ASSERT_FALSE(all.empty());
        EXPECT_LT(std::ranges::min(all) - levels.first_k(), kClassModulus);
        EXPECT_LT(levels.last_k() - std::ranges::max(all), kClassModulus);
      }
    }
  }
}

TEST(Forms, HoldEveryKnownPrimeFactorOfALevelThatTheyServe) {
  for (const NumberKind kind : kBothKinds) {
    int served = 0;
    for (const KnownFactor& known : known_factors(kind)) {
      const Stage level{known.number, bit_length(known.factor) - 1, bit_length(known.factor)};
      if (!Forms::serves(level) || !is_prime(known.factor)) continue;
      ++served;
      const Forms forms(level);
      const u128 index = forms.locate(known.factor).value_or(0);
      EXPECT_EQ(count_in(forms.work({index, index + 1}, level), known.k()), 1) << level.label();
    }
    EXPECT_GT(served, 0);
  }
}

}  // namespace
}  // namespace mfaktd
