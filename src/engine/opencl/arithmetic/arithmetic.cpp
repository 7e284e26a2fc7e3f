#include "engine/opencl/arithmetic/arithmetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace mfaktd::opencl {
namespace {

// Where x is doubled before it is squared, the chain must end on twice the residue: 2^-(p - 1). That exponent
// is even, so its lowest bit is 0, and each other bit acts one squaring later.
Ladder inverse_ladder(const Arithmetic& self, u64 exponent, int /*bits*/) {
  const u64 last = exponent + self.shift - self.last_shift - (self.doubled ? 1 : 0);
  Ladder ladder = falling_ladder(last, self.shift + self.first_shift);
  if (self.doubled) ladder.exponent_bits /= 2;
  return ladder;
}

// One rounded quotient reduces any power of two up to 2^49 q.
u64 highest_start(int bits) { return bits - 1 + 49; }

// With x = 2^(shift + g), a squaring takes g to 2g, or to 2g + 2 if doubled. So g ends even, on
// p + 1 - shift, and doubling the first power is worth one more in it.
Ladder bipartite_ladder(const Arithmetic& self, u64 exponent, int bits) {
  if (exponent + 1 <= highest_start(bits)) return {static_cast<u32>(exponent + 1), 0, 0};
  const u64 goal = exponent + 1 - self.shift;
  u32 squarings = 1;
  while ((goal >> squarings) + self.shift - 1 > highest_start(bits)) ++squarings;
  const u64 start = std::min((goal >> squarings) + self.shift, highest_start(bits));
  return {static_cast<u32>(start), squarings, (goal - ((start - self.shift) << squarings)) / 2};
}

// With x = 2^(shift + g), a squaring takes g to 2g, or to 2g + 1 if it doubles.
Ladder direct_ladder(const Arithmetic& self, u64 exponent, int bits) {
  if (exponent <= highest_start(bits)) return {static_cast<u32>(exponent), 0, 0};
  Ladder ladder = plain_ladder(exponent - self.shift, highest_start(bits) - self.shift);
  ladder.start += self.shift;
  return ladder;
}

Arithmetic montgomery(int limbs, int min_bits, int cost) {
  const int radix_bits = 30 * limbs;
  const int max_bits = std::min(radix_bits - 3, kMaxFactorBits);  // 8q <= R
  return {.info = {fmt::format("cl_int{}", max_bits), min_bits, max_bits},
          .file = "arithmetic/montgomery.cl",
          .options = fmt::format("-DLIMBS={}", limbs),
          .cost = cost,
          .ladder = inverse_ladder,
          .shift = radix_bits,
          .first_shift = radix_bits,
          .inverse = true,
          .top_bit = radix_bits - 64};
}

Arithmetic carry_chain(int digits, int max_bits, int cost) {
  const bool lean = digits == 2 && max_bits <= 77;
  return {.info = {fmt::format("cl_int{}", max_bits), lean ? 58 : 48, max_bits},
          .file = "arithmetic/carry_chain.cl",
          .options = fmt::format("-DDIGITS={} -DLEAN={:d}", digits, lean),
          .cost = cost,
          .ladder = inverse_ladder,
          .shift = 32 * digits,
          .first_shift = 96,
          .last_shift = 32,
          .inverse = true,
          .doubled = true,
          .top_bit = 32};
}

Arithmetic small_limbs(int limbs, int limb_bits, int cost) {
  const int max_bits = std::min(limbs * limb_bits - 3, kMaxFactorBits);  // 8q <= R
  const int top_bit = std::min(limbs - 2, 4) * limb_bits;
  return {.info = {fmt::format("cl_small{}", max_bits), top_bit + 12, max_bits},
          .file = "arithmetic/small_limbs.cl",
          .options = fmt::format("-DLIMBS={} -DLIMB_BITS={}", limbs, limb_bits),
          .cost = cost,
          .ladder = inverse_ladder,
          .shift = limbs * limb_bits,
          .first_shift = limbs * limb_bits,
          .inverse = true,
          .top_bit = top_bit};
}

Arithmetic bipartite(int split, int lean_steps, int cost) {
  const int max_bits = split + (lean_steps > 0 ? 51 : 52);  // |x| / 2^split stays below 2^52
  const bool folded = split % 2 != 0;
  return {.info = {fmt::format("cl_double{}", max_bits), std::max(split + 12, 40), max_bits},
          .file = "arithmetic/bipartite.cl",
          .options = fmt::format("-DSPLIT={} -DLEAN_STEPS={}", split, lean_steps),
          .cost = cost,
          .needs_doubles = true,
          .ladder = folded ? direct_ladder : bipartite_ladder,
          .shift = 32,
          .doubled = !folded,
          .has_short_reach = true,
          .top_bit = split};
}

Arithmetic double_pair() {
  return {.info = {"cl_double96", 72, kMaxFactorBits},
          .file = "arithmetic/double_pair.cl",
          .cost = 62,
          .needs_doubles = true,
          .ladder = direct_ladder,
          .has_short_reach = true,
          .top_bit = 47};
}

}  // namespace

u64 Arithmetic::coarse_window(u128 window, u128 least_q) const {
  u128 reach = doubled ? 2 * window : window;
  // A residue beyond q/4 may lie near the next multiple of q. Tripling so wide a window makes it accept every
  // x.
  if (has_short_reach && reach > least_q / 4) reach *= 3;
  return static_cast<u64>(std::min((reach >> top_bit) + kWindowSlack, u128{kAboveEveryTop}));
}

u128 Arithmetic::residue(const RawSample& sample, u128 q) const {
  const auto modulus = static_cast<i128>(q);
  const i128 value = (i128{sample.high} * static_cast<i128>(power_of_two(top_bit)) + sample.low) % modulus;
  auto reduced = static_cast<u128>(value < 0 ? value + modulus : value);
  for (int i = 0; i < last_shift + (doubled ? 1 : 0); ++i) reduced = (reduced + reduced % 2 * q) / 2;
  return reduced;
}

std::span<const Arithmetic> arithmetics() {
  // Below its lower limit, a kernel's coarse window test would report needless samples, up to one in 500.
  // The carry chains' bounds need their lower limits too.
  static const std::vector<Arithmetic> all{
      montgomery(3, 1, 81),   carry_chain(2, 77, 68), carry_chain(2, 79, 70),  carry_chain(3, 92, 74),
      montgomery(4, 72, 135), small_limbs(6, 14, 87), small_limbs(8, 13, 140), bipartite(26, 2, 40),
      bipartite(28, 1, 42),   bipartite(28, 0, 44),   bipartite(29, 0, 46),    double_pair()};
  return all;
}

const Arithmetic& arithmetic_named(std::string_view name) {
  for (const Arithmetic& each : arithmetics()) {
    if (each.info.name == name) return each;
  }
  throw std::invalid_argument(fmt::format("there is no kernel named {}", name));
}

}  // namespace mfaktd::opencl
