#include "conformance/conformance.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "search/gmp.h"
#include "search/inspection.h"
#include "search/known_factors.h"

namespace mfaktd::conformance {
namespace {

constexpr Number kTwoFactors{50611609};
constexpr u128 kFirstFactor = u128{355306953811} * 1'000'000'000 + 372315433;
constexpr u128 kSecondFactor = u128{461777988770} * 1'000'000'000 + 746474633;
constexpr u64 kLargestExponent = 281474976710597;

std::string opened_name;
std::unique_ptr<Engine> opened;

// The k of each sample that divides the number, in order.
std::vector<u128> divisors(const Number& number, const Findings& findings) {
  std::vector<u128> ks;
  for (const Sample& sample : findings.samples) {
    if (sample.residue == (number.kind == NumberKind::kMersenne ? 1 : number.candidate(sample.k) - 1)) {
      ks.push_back(sample.k);
    }
  }
  std::sort(ks.begin(), ks.end());
  return ks;
}

std::vector<u128> sampled(const Findings& findings) {
  std::vector<u128> ks;
  ks.reserve(findings.samples.size());
  for (const Sample& sample : findings.samples) ks.push_back(sample.k);
  std::sort(ks.begin(), ks.end());
  return ks;
}

// Up to `before` and `after` candidates on either side of the factor, all of its bit length.
KRun run_around(const KnownFactor& known, u64 before, u64 after) {
  const int bits = bit_length(known.factor);
  const u128 room = (known.number.last_k_below(bits) - known.k()) / kClassModulus;
  KRun run = run_below(known.number, known.factor, bits, before + 1);
  run.count += static_cast<u64>(std::min<u128>(after, room));
  return run;
}

// Single candidates whose lowest `low_bits` are all ones, or zeros and a one, and whose top is a few long
// runs.
std::vector<KRun> patterned_candidates(const Number& number, int bits, int low_bits, Random& random) {
  const u128 stride = power_of_two(low_bits - 1);
  mpz_class all_ones = -to_mpz(number.exponent);  // 2kp + 1 = -1 if k = -1 / p
  mpz_invert(all_ones.get_mpz_t(), all_ones.get_mpz_t(), to_mpz(stride).get_mpz_t());
  std::set<KRun> runs;
  for (int round = 0; round < 40; ++round) {
    u128 top = power_of_two(bits) - 1;
    for (int flips = 0; flips < 2; ++flips) top ^= power_of_two(static_cast<int>(random() % bits)) - 1;
    const u128 k = top / 2 / number.exponent / stride * stride + (round % 2 == 0 ? to_u128(all_ones) : 0);
    if (bit_length(number.candidate(k)) == bits && ClassSet(number).holds(k)) runs.insert({k, 1});
  }
  return {runs.begin(), runs.end()};
}

}  // namespace

void EngineConformance::SetUp() {
  if (opened_name != GetParam().name) {
    opened.reset();
    opened_name.clear();
    opened = GetParam().open();
    opened_name = GetParam().name;
  }
  if (!opened) GTEST_SKIP() << GetParam().name << " cannot run here";
}

void EngineConformance::TearDownTestSuite() {
  opened.reset();
  opened_name.clear();
}

Engine& EngineConformance::engine() { return *opened; }

Batch EngineConformance::complete(Batch batch) {
  batch.job_size = GetParam().job_size;
  if (batch.kernel.empty()) batch.kernel = kernel_for(engine(), batch);
  return batch;
}

Findings EngineConformance::check(Batch batch, bool residues) {
  if (batch.work.size() == 0 || std::ranges::count(batch.work.runs, 0U, &KRun::count) != 0) {
    ADD_FAILURE() << "the test made empty work for " << batch.number.name() << " on " << batch.kernel;
    return {};
  }
  batch = complete(std::move(batch));
  Findings findings = engine().run(batch);
  batch.work.spell_out();
  EXPECT_EQ(contract_breach(batch, findings, residues), "");
  return findings;
}

std::vector<u128> EngineConformance::factors_of(const Stage& stage) {
  std::vector<u128> factors;
  for (int bits = stage.lo; bits < stage.hi; ++bits) {
    const Classes classes({stage.number, bits, bits + 1});
    if (classes.size() == 0) continue;
    const Findings findings =
        check({.number = stage.number, .work = classes.work(classes.whole(), classes.stage()).at(0)});
    for (const u128 k : divisors(stage.number, findings)) {
      const u128 q = stage.number.candidate(k);
      if (is_prime_factor(stage.number, q)) factors.push_back(q);
    }
  }
  return factors;
}

TEST_P(EngineConformance, KernelsCoverEveryBitLength) {
  const std::vector<KernelInfo> kernels = engine().kernels();
  for (int bits = 2; bits <= kMaxFactorBits; ++bits) {
    const auto covers = [&](const KernelInfo& each) { return each.min_bits < bits && bits <= each.max_bits; };
    EXPECT_TRUE(std::any_of(kernels.begin(), kernels.end(), covers)) << bits;
  }
}

TEST_P(EngineConformance, ResiduesAreRightDenselyAtBothEndsOfEachKernel) {
  for (const KernelInfo& kernel : engine().kernels()) {
    // 2^31 - 1 doubles at every step, and 2^16 + 1 at almost none.
    for (const u64 p : {u64{3}, u64{65537}, u64{147232741}, u64{2147483647}, kLargestExponent}) {
      const Number number{p};
      const u128 step = u128{2} * p * kClassModulus;
      // A kernel's range may start below the exponent's least candidates.
      const int least_bits = std::max(kernel.min_bits, bit_length(step)) + 1;
      const u128 bottom = power_of_two(least_bits - 1) + 4000 * step;
      for (const KRun& run : {run_below(number, power_of_two(kernel.max_bits), kernel.max_bits, 16000),
                              run_below(number, bottom, least_bits, 4000)}) {
        check({.number = number,
               .kernel = kernel.name,
               .work = {.runs = {run}},
               .window = kEveryResidue,
               .sieve_limit = kMinSieveLimit});
      }
    }
  }
}

TEST_P(EngineConformance, ResiduesAreRightAtBothEndsOfEachBitLength) {
  for (const KernelInfo& kernel : engine().kernels()) {
    for (int bits = std::max(kernel.min_bits + 1, 5); bits <= kernel.max_bits; ++bits) {
      Number number;
      KRun top;
      while (top.count == 0) {  // a short bit length has no candidate for some exponents
        number = {random_exponent(std::clamp(bits - 22, 3, 40), random)};
        top = run_below(number, power_of_two(bits), bits, 200);
      }
      const u128 bottom = power_of_two(bits - 1) + u128{400} * number.exponent * kClassModulus;
      Batch batch{.number = number,
                  .kernel = kernel.name,
                  .work = {.runs = {top}},
                  .window = kEveryResidue,
                  .sieve_limit = kMinSieveLimit};
      if (bottom < number.candidate(top.first))
        batch.work.runs.push_back(run_below(number, bottom, bits, 200));
      check(batch);
    }
  }
}

TEST_P(EngineConformance, ResiduesAreRightForEachLengthOfExponent) {
  for (const KernelInfo& kernel : engine().kernels()) {
    for (int bits = 2; bits <= kMaxExponentBits; ++bits) {
      const Number number{random_exponent(bits, random)};
      check({.number = number,
             .kernel = kernel.name,
             .work = {.runs = {run_below(number, power_of_two(kernel.max_bits), kernel.max_bits, 200)}},
             .window = kEveryResidue,
             .sieve_limit = kMinSieveLimit});
    }
  }
}

TEST_P(EngineConformance, ResiduesAreRightForLongRunsOfOnesAndZeros) {
  for (const KernelInfo& kernel : engine().kernels()) {
    for (int low_bits = 4; low_bits < kernel.max_bits - 14; low_bits += 4) {
      Batch batch{.kernel = kernel.name, .window = kEveryResidue, .sieve_limit = kMinSieveLimit};
      while (batch.work.runs.empty()) {  // few such numbers are candidates, and for some exponents none
        batch.number = {random_exponent(std::min(kernel.max_bits - low_bits - 4, 30), random)};
        batch.work.runs = patterned_candidates(batch.number, kernel.max_bits, low_bits, random);
      }
      check(batch);
    }
  }
}

TEST_P(EngineConformance, RandomBatchesMatchTheReference) {
  for (const KernelInfo& kernel : engine().kernels()) {
    for (int bits = std::max(kernel.min_bits + 1, 24); bits <= kernel.max_bits; bits += 2) {
      Batch batch = random_batch(bits, random);
      batch.kernel = kernel.name;
      check(batch);
    }
  }
}

TEST_P(EngineConformance, TheWindowIncludesItsEdges) {
  for (const KernelInfo& kernel : engine().kernels()) {
    const Number number{1009};
    Batch batch{.number = number,
                .kernel = kernel.name,
                .work = {.runs = {run_below(number, power_of_two(kernel.max_bits), kernel.max_bits, 40)}},
                .window = kEveryResidue,
                .sieve_limit = kMinSieveLimit};
    for (const Sample& sample : check(batch).samples) {
      batch.window = std::min(sample.residue, number.candidate(sample.k) - sample.residue);
      check(batch);
    }
  }
}

// Short stages have such windows, and a kernel's partly reduced residue is then often not the least one.
TEST_P(EngineConformance, AWideWindowMissesNoResidue) {
  for (const KernelInfo& kernel : engine().kernels()) {
    const Number number{random_exponent(24, random)};
    const u128 top = power_of_two(kernel.max_bits);
    for (const u128 window : {top / 9, top / 7, top / 5, top / 4, top / 3, top / 20 * 9}) {
      check({.number = number,
             .kernel = kernel.name,
             .work = {.runs = {run_below(number, top, kernel.max_bits, 4000)}},
             .window = window,
             .sieve_limit = kMinSieveLimit});
    }
  }
}

TEST_P(EngineConformance, EachKernelFindsTheBuiltInFactors) {
  for (const NumberKind kind : {NumberKind::kMersenne, NumberKind::kWagstaff}) {
    for (const KnownFactor& known : known_factors(kind)) {
      for (const KernelInfo& kernel : engine().kernels()) {
        if (bit_length(known.factor) <= kernel.min_bits || bit_length(known.factor) > kernel.max_bits)
          continue;
        const Findings findings =
            check({.number = known.number,
                   .kernel = kernel.name,
                   .work = {.runs = {run_around(known, random() % 200, random() % 200)}}},
                  false);
        const std::vector<u128> ks = divisors(known.number, findings);
        EXPECT_EQ(std::count(ks.begin(), ks.end(), known.k()), 1)
            << fmt::format("{} on {}", known.factor, kernel.name);
      }
    }
  }
}

TEST_P(EngineConformance, AFactorOnEitherSideOfABoundaryIsFoundOnce) {
  const KnownFactor known{kTwoFactors, kFirstFactor};
  const auto expect_found = [&](u64 before, u64 after) {
    const KRun run = run_around(known, before, after);
    const Findings findings =
        engine().run(complete({.number = known.number, .work = {.runs = {run}}, .sieve_limit = 50000}));
    EXPECT_EQ(divisors(known.number, findings), std::vector{known.k()}) << before << " " << after;
    EXPECT_EQ(findings.covered, run.count);
  };
  for (int bits = 0; bits <= GetParam().boundary_bits; ++bits) {
    const u64 length = u64{1} << bits;
    expect_found(length - 1, 0);
    expect_found(length - 1, 1);
    expect_found(length, 0);
    expect_found(0, std::min<u64>(length, 1 << 16));
  }
}

TEST_P(EngineConformance, AFactorJustOutsideARunIsNotReported) {
  const u128 k = KnownFactor{kTwoFactors, kFirstFactor}.k();
  for (const u64 count : {1, 31, 32, 33, 63, 64, 1000, 4095}) {
    const KRun below{k - u128{count} * kClassModulus, count};
    const Findings findings =
        check({.number = kTwoFactors, .work = {.runs = {below, {k + kClassModulus, count}}}});
    EXPECT_TRUE(divisors(kTwoFactors, findings).empty()) << count;
  }
}

TEST_P(EngineConformance, TheSieveMatchesTheReferenceAcrossBoundaries) {
  const u64 boundary = u64{1} << GetParam().boundary_bits;
  // 13 and 257 are sieving primes, and 1048583 is the first past 2^20.
  for (const auto& [p, limit] : {std::pair<u64, u32>{13, 300}, {257, 1048583}, {kLargestExponent, 3000000}}) {
    const KRun run = run_below({p}, power_of_two(90), 90, boundary + 12345);
    check({.number = {p},
           .work = {.runs = {run}},
           .window = power_of_two(80),
           .sieve_limit = limit,
           .spots = spot_at(boundary - 500, 1000)},
          false);
  }
}

TEST_P(EngineConformance, ARarityLeavesOutOnlyWhatLiesOutsideItsWindow) {
  for (const KernelInfo& kernel : engine().kernels()) {
    // Up to 12 levels, of which the top one has 2^14 values of k or more.
    const int hi = std::min(kernel.max_bits, kMaxExponentBits + 15);
    const int lo = std::max(kernel.min_bits, hi - 12);
    if (lo >= hi) continue;
    const Classes classes({{random_exponent(hi - 16, random)}, lo, hi});
    Batch batch = complete({.number = classes.stage().number,
                            .kernel = kernel.name,
                            .work = classes.work(classes.whole(), classes.stage()).at(0),
                            .spots = spot_at(100, 64)});
    batch.window = window_for(batch, 20);
    const Inspection all = inspect(batch, engine().run(batch), 20);
    batch.rarity = 20;
    const Inspection fewer = inspect(batch, engine().run(batch), 20);
    EXPECT_EQ(all.flaw + fewer.flaw, "") << kernel.name;
    EXPECT_GT(all.samples.size(), 30) << kernel.name;
    EXPECT_TRUE(all.samples == fewer.samples && all.factors == fewer.factors) << kernel.name;
  }
}

// Every class of a short stretch of k, as in a tiny job. The stretch crosses a power of two.
TEST_P(EngineConformance, AShortSpanMatchesTheReference) {
  for (const auto& [p, bits, limit] :
       {std::tuple<u64, int, u32>{257, 30, 300}, {30000000001, 50, 0}, {kLargestExponent, 72, 40000}}) {
    const Number number{p};
    const u128 first_k = number.last_k_below(bits) - 5000;
    for (const u64 length : {6000, 40'000}) {
      Work work{.span = {number, first_k, first_k + length + random() % 6000}};
      work.span.count = static_cast<u64>(work.span.numbering().size());
      check({.number = number, .work = work, .window = kEveryResidue, .sieve_limit = limit});
      check({.number = number, .work = work, .sieve_limit = limit, .spots = spot_at(random() % 500, 400)});
    }
  }
}

TEST_P(EngineConformance, AnExponentThatIsASievingPrimeStrikesNothing) {
  for (const u64 p : {3, 5, 7, 11, 13, 17, 31, 61, 127, 251, 257, 1009, 32771, 99991}) {
    const KRun run = run_below({p}, power_of_two(70), 70, 3 * p + 1000);
    check({.number = {p}, .work = {.runs = {run}}, .sieve_limit = 100000, .spots = spot_at(0, 1000)}, false);
  }
}

TEST_P(EngineConformance, KMayCrossTwoToThe64) {
  for (const u64 p : {3, 66362159}) {
    const int bits = 65 + bit_length(p);
    const KRun run =
        run_below({p}, Number{p}.candidate(power_of_two(64) + 1000 * u128{kClassModulus}), bits, 2000);
    ASSERT_TRUE(run.first < power_of_two(64) && run.last() > power_of_two(64));
    check({.number = {p}, .work = {.runs = {run}}, .window = kEveryResidue});
  }
}

TEST_P(EngineConformance, ARunMayHaveMoreThanTwoToThe32Candidates) {
  if (!GetParam().huge_run) GTEST_SKIP() << "too slow on " << GetParam().name;
  // The smallest exponent makes the quickest search.
  std::vector<KnownFactor> wide = known_factors(NumberKind::kMersenne);
  std::erase_if(wide, [](const KnownFactor& each) {
    return bit_length(each.k()) < 52 || bit_length(each.factor) > 75;
  });
  const KnownFactor known = *std::min_element(
      wide.begin(), wide.end(), [](const auto& a, const auto& b) { return a.number < b.number; });
  const KRun run = run_around(known, (u64{1} << 32) + 100, 1000);
  ASSERT_GT(run.count, u64{1} << 32);
  const u64 first = (u64{1} << 32) - 500;
  const Findings findings = engine().run(complete(
      {.number = known.number, .work = {.runs = {run}}, .sieve_limit = 4000, .spots = spot_at(first, 1000)}));
  EXPECT_EQ(divisors(known.number, findings), std::vector{known.k()});
  EXPECT_EQ(findings.covered, run.count);
  EXPECT_EQ(sampled(findings), sampled(check({.number = known.number,
                                              .work = {.runs = {{run.k(first), 1000}}},
                                              .window = kEveryResidue,
                                              .sieve_limit = 4000})));
}

TEST_P(EngineConformance, NoSampleIsDroppedHoweverManyThereAre) {
  const Findings findings = check({.number = {1009},
                                   .work = {.runs = {run_below({1009}, power_of_two(64), 64, 400000)}},
                                   .window = kEveryResidue,
                                   .sieve_limit = kMinSieveLimit});
  EXPECT_GT(findings.samples.size(), 1U << 17);
}

TEST_P(EngineConformance, WholeSmallRangesEqualPlainDivision) {
  constexpr int kBits = 20;
  for (const NumberKind kind : {NumberKind::kMersenne, NumberKind::kWagstaff}) {
    for (const u64 p : {3, 5, 7, 11, 13, 23, 29, 37, 43, 47, 59}) {
      const u64 value = kind == NumberKind::kMersenne ? (u64{1} << p) - 1 : ((u64{1} << p) + 1) / 3;
      std::vector<u128> expected;
      for (u64 q = 3; q < std::min(value, u64{1} << kBits); q += 2) {
        if (value % q == 0 && is_prime(q)) expected.push_back(q);
      }
      EXPECT_EQ(factors_of({{p, kind}, 1, kBits}), expected) << Number{p, kind}.name();
    }
  }
}

TEST_P(EngineConformance, RangesThatOtherProgramsGetWrong) {
  EXPECT_EQ(factors_of({{29}, 1, 96}), (std::vector<u128>{233, 1103, 2089}));
  EXPECT_EQ(factors_of({{29, NumberKind::kWagstaff}, 1, 10}), std::vector<u128>{59});
  EXPECT_EQ(factors_of({{4294967357}, 35, 36}), std::vector<u128>{34359738857});
  EXPECT_EQ(factors_of({{4294967357}, 36, 44}), std::vector<u128>{});
}

TEST_P(EngineConformance, BatchesInFlightComeBackInOrderAndApart) {
  std::vector<Batch> batches;
  for (const u128 factor : {kFirstFactor, kSecondFactor}) {
    batches.push_back(complete({.id = batches.size(),
                                .number = kTwoFactors,
                                .work = {.runs = {run_around({kTwoFactors, factor}, 30000, 777)}}}));
    batches.push_back(complete(random_batch(60, random)));
  }
  for (const Batch& batch : batches) engine().submit(batch);
  for (const Batch& batch : batches) {
    std::optional<Findings> findings;
    while (!findings) findings = engine().collect(std::chrono::milliseconds(1));
    EXPECT_EQ(contract_breach(batch, *findings), "");
  }
}

void expect_engines_agree(Engine& one, Engine& other) {
  const auto run = [](Engine& engine, Batch batch) {
    batch.kernel = kernel_for(engine, batch);
    return engine.run(batch);
  };
  Random random(2);
  for (const KnownFactor& known : known_factors(NumberKind::kMersenne)) {
    const int bits = bit_length(known.factor);
    if (bits < 24) continue;
    Batch batch = random_batch(bits, random);
    batch.window = kEveryResidue;
    EXPECT_EQ(sampled(run(one, batch)), sampled(run(other, batch))) << bits;

    batch = {.number = known.number, .work = {.runs = {run_around(known, random() % 9999, random() % 9999)}}};
    const std::vector<u128> found = divisors(known.number, run(one, batch));
    EXPECT_FALSE(found.empty()) << bits;
    EXPECT_EQ(found, divisors(known.number, run(other, batch))) << bits;
  }
}

}  // namespace mfaktd::conformance
