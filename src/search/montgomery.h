// Montgomery arithmetic on two 64-bit limbs, modulo an odd candidate. A squaring takes nine multiplications.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "search/stage.h"

namespace mfaktd {

class Montgomery {
 public:
  static constexpr int kRadixBits = 128;

  Montgomery() = default;
  explicit Montgomery(u128 q) : q_(q), minus_inverse_(0 - invert_word(low(q))) {}

  // (n + m q) / R for n = n0 + n1 2^64 + n2 2^128 and some m < R, so below n / R + q. Needs n1 < 2^127.
  [[nodiscard]] u128 reduce(u64 n0, u128 n1, u128 n2) const {
    n1 += cancel(n0);
    return n2 + high(n1) + cancel(low(n1));
  }

  // Needs x < 4q. Then x^2 / R < 16 q^2 / R < q, so the result is below 2q and may be doubled.
  [[nodiscard]] u128 square(u128 x) const {
    static_assert(kMaxFactorBits + 4 <= kRadixBits);
    const u128 bottom = u128{low(x)} * low(x);
    return reduce(low(bottom), u128{low(x)} * (2 * high(x)) + high(bottom), u128{high(x)} * high(x));
  }

  [[nodiscard]] bool near_multiple(u128 x, u128 window) const {
    while (x >= q_) x -= q_;
    return std::min(x, q_ - x) <= window;
  }

 private:
  static u64 low(u128 n) { return static_cast<u64>(n); }
  static u64 high(u128 n) { return static_cast<u64>(n >> 64); }

  // (limb + m q) / 2^64, for the m < 2^64 that makes it whole.
  [[nodiscard]] u128 cancel(u64 limb) const {
    const u64 m = limb * minus_inverse_;
    return u128{m} * high(q_) + high(u128{m} * low(q_) + limb);
  }

  u128 q_ = 0;
  u64 minus_inverse_ = 0;
};

// These two take odd numbers from 3 to 2^96, and are three times as fast as GMP. The audit uses them on the
// many numbers that it only screens. An exponent's size must be below the modulus or below 2^63.
std::vector<u128> powers_of_two_mod(const std::function<i128(u128)>& exponent_for,
                                    std::span<const u128> moduli);
// Drops no prime, and every composite but a few of Fermat's pseudoprimes to base 2.
void drop_composites(std::vector<u128>& candidates);

// Needs n < 2^kMaxExponentBits. It is exact, and faster than is_prime(), for long lists of exponents.
bool is_odd_prime(u64 n);

}  // namespace mfaktd
