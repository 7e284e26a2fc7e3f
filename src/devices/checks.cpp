#include "devices/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/methods/check_work.h"
#include "engine/methods/method.h"
#include "search/gmp.h"
#include "search/inspection.h"

namespace mfaktd {
namespace {

std::string flaw_in_survivors(const Batch& batch, const Findings& findings) {
  const mpz_class primes = mpz_class::primorial(findings.sieve_limit);
  std::vector<Sample> samples = findings.samples;
  std::ranges::sort(samples);
  for (const u128 k : batch.work.list()) {
    const u128 q = batch.number.candidate(k);
    const bool survived = std::ranges::binary_search(samples, k, {}, &Sample::k);
    if (survived != (gcd(primes, to_mpz(q)) == 1)) {
      return fmt::format("sieving to {} {} {}", findings.sieve_limit, survived ? "left" : "struck", q);
    }
  }
  return {};
}

std::vector<Check> edge_checks(const SearchSpace& space, const Band& band, u64 length, double job_size) {
  std::vector<Check> checks;
  for (Work& each : space.edges(band.levels, length)) {
    checks.push_back({band.batch(std::move(each), job_size)});
    checks.back().batch.window = kEveryResidue;
  }
  return checks;
}

std::vector<Check> short_self_test(const KernelInfo& kernel, NumberKind kind, Random& random) {
  std::vector<KnownFactor> known = known_factors(kind);
  std::erase_if(known, [&](const KnownFactor& each) {
    return kernel_for({&kernel, 1}, bit_length(each.factor)) == nullptr;
  });
  if (known.empty()) return {};
  const KnownFactor& middle = known[known.size() / 2];
  std::vector<Check> checks = range_checks(middle.number, kernel, 256);
  for (const KnownFactor& each : {known.front(), middle, known.back()}) {
    checks.push_back(factor_check(each, kernel.name, u64{1} << 16, random));
  }
  return checks;
}

}  // namespace

std::string judge(const Check& check, const Findings& findings) {
  const Batch& batch = check.batch;
  const Inspection inspection = inspect(batch, findings, kEveryResidue);
  if (!inspection.flaw.empty()) return inspection.flaw;
  // The factor is recognised by its residue, because some built-in factors are not prime.
  const auto shows_factor = [&](const Sample& each) {
    const u128 one = batch.number.kind == NumberKind::kMersenne ? 1 : check.factor - 1;
    return batch.number.candidate(each.k) == check.factor && each.residue == one;
  };
  if (check.factor != 0 && std::ranges::none_of(findings.samples, shows_factor)) {
    return fmt::format("it missed the factor {} of {}", check.factor, batch.number.name());
  }
  if (batch.sieve_limit == 0) return {};
  if (findings.sieve_limit > batch.sieve_limit) return "it sieved deeper than it was asked to";
  return flaw_in_survivors(batch, findings);
}

Check factor_check(const KnownFactor& known, const std::string& kernel, u64 length, Random& random) {
  const int bits = bit_length(known.factor);
  const Band band{kernel, {known.number, bits - 1, bits}};
  const auto space = space_of({band.levels});
  const u128 index = space->locate(known.factor).value_or(0);
  const u128 begin = index - std::min<u128>(index, random() % length);
  const Work work = space->work({begin, std::min(begin + length, space->size())}, band.levels).at(0);
  Check check{band.batch(work, static_cast<double>(length)), known.factor};
  place_spots(check.batch, kSpotShare, random);
  return check;
}

std::vector<Check> range_checks(const Number& number, const KernelInfo& kernel, u64 length) {
  constexpr u32 kSieveLimit = 4096;
  constexpr u128 kLeastK = 4096;  // lower bit levels have too few candidates
  const int lowest = std::max(kernel.min_bits + 1, bit_length(number.candidate(kLeastK)));
  if (lowest > kernel.max_bits) return {};
  // Each end has its own batch, because the lowest candidates may be too small to sieve.
  std::vector<Check> checks;
  for (const int bits : {lowest, kernel.max_bits}) {
    const Band band{kernel.name, {number, bits - 1, bits}};
    std::ranges::move(edge_checks(*space_of({band.levels}), band, length, static_cast<double>(length)),
                      std::back_inserter(checks));
  }
  for (Check& each : checks) each.batch.sieve_limit = kSieveLimit;
  return checks;
}

std::vector<Check> method_checks(const MethodInfo& method, const KernelInfo& kernel, double spot_share,
                                 Random& random) {
  std::vector<Check> checks;
  for (auto& [known, work] : check_work(method, kernel, random)) {
    checks.push_back(
        {{.number = known.number, .kernel = kernel.name, .work = std::move(work), .method = method.name},
         known.factor});
    place_spots(checks.back().batch, spot_share, random);
  }
  return checks;
}

std::vector<Check> Checklist::take_due(const Chunk& chunk, const Band& band, const KernelInfo& kernel,
                                       std::span<const MethodInfo> methods, Random& random) {
  constexpr u64 kEdgeLength = 128;
  constexpr double kSpotted = 1.0 / 32;  // of the work, which puts about 500 primes in spots
  const Stage& stage = chunk.space->stage();
  std::vector<Check> due;
  if (self_tested_.emplace(kernel.name, stage.number.kind).second)
    due = short_self_test(kernel, stage.number.kind, random);
  const std::string& by_classes = std::ranges::find(methods, WorkKind::kClasses, &MethodInfo::takes)->name;
  if (chunk.is_streamed && tested_methods_.contains({kernel.name, by_classes})) return due;
  if (const std::pair now(stage, chunk.space->kind()); std::exchange(stage_, now) != now)
    checked_levels_.clear();
  if (!checked_levels_.insert(band.levels).second) return due;
  for (Check& each : edge_checks(*chunk.space, band, kEdgeLength, chunk.job_size)) {
    const MethodInfo& method = methods[method_for(methods, each.batch)];
    if (tested_methods_.emplace(kernel.name, method.name).second)
      std::ranges::move(method_checks(method, kernel, kSpotted, random), std::back_inserter(due));
    each.is_self_test = false;
    due.push_back(std::move(each));
  }
  return due;
}

}  // namespace mfaktd
