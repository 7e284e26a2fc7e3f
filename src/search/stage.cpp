#include "search/stage.h"

#include <fmt/format.h>

#include <cmath>

#include "search/montgomery.h"

namespace mfaktd {

std::string Stage::label() const { return fmt::format("{} {}-{}", number.name(), lo, hi); }

std::optional<std::string> why_unsupported(const Stage& stage) {
  const u64 p = stage.number.exponent;
  if (bit_length(p) > kMaxExponentBits) {
    return fmt::format("exponent {} is not below 2^{}", p, kMaxExponentBits);
  }
  if (!is_odd_prime(p)) return fmt::format("exponent {} is not an odd prime", p);
  if (stage.lo < 1) return fmt::format("lower bit level {} is below 1", stage.lo);
  if (stage.hi > kMaxFactorBits) {
    return fmt::format("upper bit level {} is above {}", stage.hi, kMaxFactorBits);
  }
  if (stage.lo >= stage.hi) {
    return fmt::format("lower bit level {} is not below upper bit level {}", stage.lo, stage.hi);
  }
  return std::nullopt;
}

Stage first_stage(const Stage& range) {
  constexpr u128 kMostMergedK = u128{250'000'000} * 4620;
  const u128 start = range.number.last_k_below(range.lo);
  int hi = range.hi;
  while (hi > range.lo + 1 && range.number.last_k_below(hi) - start > kMostMergedK) --hi;
  return {range.number, range.lo, hi};
}

double candidates_in(const Stage& stage) {
  constexpr double kShareOfClasses = 960.0 / 4620;
  const double all_k =
      (std::exp2(stage.hi) - std::exp2(stage.lo)) / 2 / static_cast<double>(stage.number.exponent);
  return all_k * kShareOfClasses;
}

double ghz_days(const Stage& stage) {
  double sum = 0;
  double scale = std::ldexp(1, stage.lo - 48);
  for (int bits = stage.lo + 1; bits <= stage.hi; ++bits)
    sum += (bits <= 62 ? 0.01116 : bits <= 64 ? 0.017832 : 0.016968) * (scale *= 2);
  return sum * 1680 / static_cast<double>(stage.number.exponent);
}

// Wagstaff's heuristic: between q and q' lie ln ln q' - ln ln q factors, once q is past the least candidate.
double expected_factors(const Stage& stage) {
  const double lo = std::max<double>(stage.lo, std::log2(static_cast<double>(stage.number.candidate(1))));
  return std::max(0.0, std::log(stage.hi / lo));
}

}  // namespace mfaktd
