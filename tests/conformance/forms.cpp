// The tests of the forms that every engine must pass.
#include "search/forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/conformance.h"
#include "search/inspection.h"
#include "search/known_factors.h"
#include "search/sampling.h"

namespace mfaktd::conformance {
namespace {

constexpr std::array kBothForms{Form::kOctic, Form::kCubic};
constexpr std::array kBothKinds{NumberKind::kMersenne, NumberKind::kWagstaff};
constexpr int kLeastBits = 36;  // that the forms serve, with the exponent 521

bool is_served(const Number& number, int bits) { return Forms::serves({number, bits - 1, bits}); }

// Places spots, runs the batch, and compares everything with the reference.
Findings check_form(Engine& engine, Batch batch, Random& random) {
  scatter_spots(batch, random);
  Findings findings = engine.run(batch);
  EXPECT_EQ(form_breach(batch, findings), "");
  return findings;
}

// By Mertens's theorem, a whole sieve to the batch's limit leaves so many survivors for each prime.
void expect_most_composites_struck(Engine& engine, Batch batch) {
  batch.window = 1;
  const Findings findings = engine.run(batch);
  ASSERT_EQ(findings.sieve_limit, batch.sieve_limit);
  const double perfect = batch.work.expected_primes(batch.number) * 0.5615 * batch.work.form_rows.bits /
                         std::log2(batch.sieve_limit);
  EXPECT_NEAR(static_cast<double>(findings.tested) / perfect, 1, 0.1);
}

TEST_P(FormConformance, FormResiduesAreRightAtBothEndsOfEachKernel) {
  for (const KernelInfo& kernel : engine().kernels()) {
    if (kernel.max_bits < kLeastBits) continue;
    for (const int bits : {std::max(kernel.min_bits + 1, kLeastBits), kernel.max_bits}) {
      Number number{521, kBothKinds[random() % 2]};
      if (bits > 40) number.exponent = random_exponent((bits - 17) / 2, random);
      ASSERT_TRUE(is_served(number, bits)) << bits;
      for (const Form form : kBothForms) {
        const Patches patches(number, form, bits);
        Batch batch = batch_of(patches, random() % patches.count(), 0, patches.rows());
        batch.kernel = kernel.name;
        EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty());
      }
    }
  }
}

TEST_P(FormConformance, FormWorkMayStartAndEndInsidePatches) {
  for (const NumberKind kind : kBothKinds) {
    for (const Form form : kBothForms) {
      const Patches patches({4294967357, kind}, form, 82);
      const u32 rows = patches.rows();
      check_form(engine(), complete(batch_of(patches, 12345, rows / 3, 3 * rows + 5)), random);
      check_form(engine(), complete(batch_of(patches, 777, rows / 2, 1, 0)), random);
      check_form(engine(), complete(batch_of(patches, patches.count() - 1, rows - 9, 9)), random);
    }
  }
}

TEST_P(FormConformance, AMirroredPatchGivesEachPrimeOnce) {
  for (const NumberKind kind : kBothKinds) {
    for (const Form form : kBothForms) {
      const Patches patches({66362159, kind}, form, 69);
      check_form(engine(), complete(batch_of(patches, 0, 0, 3 * patches.rows())), random);
      const Batch lower_half = complete(batch_of(patches, 0, 0, patches.rows() / 2));
      EXPECT_TRUE(check_form(engine(), lower_half, random).samples.empty());
    }
  }
}

TEST_P(FormConformance, FormRowsMayCrossManyTiles) {
  // 521 and 1009 are sieving primes.
  for (const auto& [p, bits] : {std::pair<u64, int>{521, 45}, {1009, 48}, {66362159, 76}}) {
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, bits);
      for (const u32 row : {patches.rows() / 8, patches.rows() / 2 - 2}) {
        check_form(engine(), complete(batch_of(patches, 100, row, 3, 20000)), random);
      }
    }
  }
}

TEST_P(FormConformance, AThinRingIsExactThroughEveryRowOfTiles) {
  for (const auto& [p, bits] : {std::pair<u64, int>{147232741, 79}, {1009, 45}}) {
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, bits);
      Batch batch = batch_of(patches, 300, patches.rows() / 3, patches.rows() + 7);
      FormRows& work = batch.work.form_rows;
      work.narrow_to(form == Form::kOctic ? work.greatest_k : work.least_k, 100);
      EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty());
    }
  }
}

TEST_P(FormConformance, AThinRingOfAHugePatchIsExact) {
  for (const auto& [p, bits] : {std::pair<u64, int>{521, 70}, {4194319, 96}}) {
    ASSERT_TRUE(is_served({p}, bits));
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, bits);
      for (const bool top : {false, true}) {
        // The phases are least exact at the greatest depth, and far from the middle.
        Batch batch = batch_of(patches, 200, patches.rows() / 3, 2, 40000);
        FormRows& work = batch.work.form_rows;
        work.narrow_to(top ? work.greatest_k : work.least_k, 4000);
        EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty());
      }
    }
  }
}

TEST_P(FormConformance, TheEndsOfAFormsRangeAreExact) {
  for (const Form form : kBothForms) {
    const Patches patches({4194319}, form, 96);
    Batch batch = batch_of(patches, 9, patches.rows() / 3, 1);
    FormRows& work = batch.work.form_rows;
    work.narrow_to(work.greatest_k, 4000);
    const std::vector<u128> ks = batch.work.list();
    const auto prime = std::ranges::find_if(ks, [&](u128 k) { return is_prime(batch.number.candidate(k)); });
    ASSERT_NE(prime, ks.end());
    for (const auto& [least, greatest] :
         {std::pair(*prime, *prime), {*prime + 1, *prime + 9}, {*prime - 9, *prime - 1}}) {
      work.least_k = least;
      work.greatest_k = greatest;
      EXPECT_EQ(check_form(engine(), complete(batch), random).samples.size(), least == greatest ? 1U : 0U);
    }
  }
}

TEST_P(FormConformance, AFormsSieveStrikesMostComposites) {
  constexpr u32 kLimit = 10000;
  // Whole patches of one tile and of a few, and rows of a wide one.
  for (const auto& [p, bits, rows] :
       {std::tuple<u64, int, u32>{147232741, 75, 999}, {147232741, 79, 999}, {20011, 56, 12}}) {
    for (const Form form : kBothForms) {
      const Patches patches({p}, form, bits);
      Batch batch = batch_of(patches, 4321, rows < patches.rows() / 2 ? patches.rows() / 3 : 0,
                             std::min(rows, patches.rows()), kLimit);
      batch.window = 1;
      const Findings findings = engine().run(complete(batch));
      ASSERT_EQ(findings.sieve_limit, kLimit);
      // By Mertens's theorem a perfect sieve leaves 0.5615 ln q / ln limit numbers for each prime.
      const double perfect = batch.work.expected_primes(batch.number) * 0.5615 * bits / std::log2(kLimit);
      EXPECT_NEAR(static_cast<double>(findings.tested) / perfect, 1, 0.1) << p << " " << bits;
    }
  }
}

// The exponents are the least, those on both sides of 2^32, and the greatest. The patches are the conic's
// first, those around (-1, 0), its last, and some at random.
TEST_P(FormConformance, SmallPatchesAreRightAtBothEndsOfTheExponentsAndOfTheConic) {
  for (const auto& [p, bits] : {std::pair<u64, int>{521, 31},
                                {523, 32},
                                {4294967291, 77},
                                {4294967311, 77},
                                {exponent_for(96, 11), 96}}) {
    ASSERT_TRUE(Forms::serves({{p}, bits - 1, bits}, SpaceKind::kSmallForms));
    for (const NumberKind kind : kBothKinds) {
      for (const Form form : kBothForms) {
        const Patches patches({p, kind}, form, bits);
        constexpr u64 kCount = 11;
        const u64 last = patches.count() - kCount;
        const u64 infinity = patches.infinity() * shape_of(form, kind).cosets.size();
        for (const u64 first :
             {u64{0}, std::min(infinity - std::min<u64>(infinity, 5), last), last, random() % last}) {
          const Batch batch = batch_of(patches, first, 0, kCount * patches.rows());
          EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty());
        }
      }
    }
  }
}

TEST_P(FormConformance, AStackMayBePartlyFilledAndCutAtAnyRow) {
  for (int round = 0; round < 60; ++round) {
    const Patches patches({exponent_for(76, 11 + round % 3), kBothKinds[random() % 2]},
                          kBothForms[random() % 2], 76);
    const u64 rows = 1 + random() % (u64{patches.rows()} << round % 8);
    check_form(
        engine(),
        complete(batch_of(patches, random() % 1000000, random() % patches.rows(), rows, round % 2 * 900)),
        random);
  }
}

TEST_P(FormConformance, AStacksSieveStrikesMostComposites) {
  constexpr u32 kLimit = 1000;
  for (const Form form : kBothForms) {
    const Patches patches({1500000001}, form, 75);
    expect_most_composites_struck(engine(),
                                  complete(batch_of(patches, 4321, 0, 300 * u64{patches.rows()}, kLimit)));
  }
}

// The rows are all of a short conic, with its pole and both kinds of mirror line.
TEST_P(FormConformance, AllOrbitsOfAConicGiveEachPrimeOnce) {
  for (const u64 p : {521, 541, 577, 599, 601, 613}) {
    for (const NumberKind kind : kBothKinds) {
      for (const Form form : kBothForms) {
        const Orbits orbits({p, kind}, form, 29);
        const Batch batch = complete(batch_of(orbits, 0, static_cast<u64>(orbits.all_rows())));
        EXPECT_EQ(inspect(batch, check_form(engine(), batch, random), kLeastRarity).flaw, "") << p;
      }
    }
  }
}

// The exponents are on both sides of 2^32, and the greatest. The orbits are the smallest and the largest.
TEST_P(FormConformance, OrbitsAreRightAtBothEndsOfTheExponentsAndOfTheConic) {
  for (const auto& [p, bits] : {std::pair<u64, int>{4294967291, 73},
                                {4294967311, 73},
                                {4294967311, 81},
                                {(u64{1} << Orbits::kMostExponentBits) - 87, 89}}) {
    ASSERT_TRUE(Forms::serves({{p}, bits - 1, bits}, SpaceKind::kOrbits));
    for (const Form form : kBothForms) {
      const Orbits orbits({p, kBothKinds[random() % 2]}, form, bits);
      const u64 rows = 40 + 30000 / orbits.points();
      const auto last = static_cast<u64>(orbits.all_rows() - rows);
      for (const u64 first : {u64{0}, last, random() % last})
        EXPECT_FALSE(check_form(engine(), complete(batch_of(orbits, first, rows)), random).samples.empty());
    }
  }
}

// The longest work takes several launches.
TEST_P(FormConformance, SpotsReportTheirPrimesInOrbitsOfEverySize) {
  for (const int size_bits : {7, 10, 12, 15}) {
    const Orbits orbits({exponent_for(76, size_bits), kBothKinds[random() % 2]}, kBothForms[size_bits % 2],
                        76);
    for (const u64 rows : {u64{1}, u64{7}, u64{700'000} / orbits.points()}) {
      Batch batch = batch_of(orbits, random() % 1000000, rows, 0);
      batch.window = 1;
      check_form(engine(), complete(batch), random);
    }
  }
}

TEST_P(FormConformance, AnOrbitsSieveStrikesMostComposites) {
  constexpr u32 kLimit = 600;
  for (const Form form : kBothForms) {
    expect_most_composites_struck(engine(),
                                  complete(batch_of(Orbits({1500000001}, form, 73), 4321, 3000, kLimit)));
  }
}

TEST_P(FormConformance, AFormsSamplesKeepToTheWindow) {
  for (const Form form : kBothForms) {
    const Patches patches({66362159}, form, 71);
    Batch batch = batch_of(patches, 5000, 0, 2 * patches.rows());
    batch.window = power_of_two(66);
    EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty());
  }
}

// Stacks, whole tiles, and patches of many tiles. The work starts and ends inside patches.
TEST_P(FormConformance, SpotsReportTheirPrimesWhereverTheyLie) {
  for (const int patch_bits : {11, 14, 16, 17, 19, 22, 27}) {
    for (const Form form : kBothForms) {
      const Patches patches({exponent_for(76, patch_bits)}, form, 76);
      Batch batch =
          batch_of(patches, random() % patches.count() / 2, patches.rows() / 3, 150'000 / patches.columns());
      batch.window = 1;
      EXPECT_FALSE(check_form(engine(), complete(batch), random).samples.empty()) << patch_bits;
    }
  }
}

TEST_P(FormConformance, KnownFactorsAreFoundInTheirOwnRow) {
  for (const NumberKind kind : kBothKinds) {
    std::vector<KnownFactor> factors = known_factors(kind);
    // The built-in list has none of the cubic form that Forms::serves() takes.
    if (kind == NumberKind::kMersenne)
      factors.insert(factors.end(), {{{1409}, 264136919719}, {{2141}, 632785545871}});
    for (const Form form : kBothForms) {
      int found = 0;
      for (const KnownFactor& known : factors) {
        const int bits = bit_length(known.factor);
        if (found == 4 || form_of(known.factor) != form || !is_served(known.number, bits) ||
            !is_prime(known.factor))
          continue;
        const Patches patches(known.number, form, bits);
        const std::optional<u128> row = patches.locate(known.factor);
        if (!row) FAIL() << fmt::format("{} is in no row", known.factor);
        Batch batch = batch_of(patches, static_cast<u64>(*row / patches.rows()), *row % patches.rows(), 1, 0);
        batch.window = 1;
        batch.work.form_rows.narrow_to(known.k(), 1000);
        const Findings findings = check_form(engine(), complete(batch), random);
        EXPECT_EQ(std::ranges::count(findings.samples, known.k(), &Sample::k), 1)
            << fmt::format("{}", known.factor);
        ++found;
      }
      EXPECT_GT(found, 0) << name_of(form);
    }
  }
}

TEST_P(EngineConformance, FormsAndClassesMayBeInFlightTogether) {
  const Number number{66362159};
  std::vector<Batch> batches;
  for (const int bits : {69, 70, 69}) {
    for (const Form form : kBothForms) {
      batches.push_back(complete(batch_of(Patches(number, form, bits), random() % 100000, 10, 20)));
    }
    batches.push_back(complete({.number = number,
                                .work = {.runs = {run_below(number, power_of_two(bits), bits, 500)}},
                                .window = kEveryResidue}));
  }
  for (size_t i = 0; i < batches.size(); ++i) {
    batches[i].id = i;
    engine().submit(batches[i]);
  }
  for (const Batch& batch : batches) {
    std::optional<Findings> findings;
    while (!findings) findings = engine().collect(std::chrono::milliseconds(1));
    if (batch.work.form() == Form::kNone) {
      EXPECT_EQ(contract_breach(batch, *findings), "");
    } else {
      EXPECT_EQ(form_breach(batch, *findings), "");
    }
  }
}

}  // namespace
}  // namespace mfaktd::conformance
