// Arithmetic modulo an exponent, for the points of a form's conic.
#pragma once

#include <algorithm>
#include <vector>

#include "search/gmp.h"

namespace mfaktd {

// The prime is below 2^48.
class Residues {
 public:
  explicit Residues(u64 prime)
      : prime_(static_cast<i64>(prime)), reciprocal_(1 / static_cast<double>(prime)) {}

  [[nodiscard]] i64 reduce(i64 n) const { return wrap(n % prime_); }
  // Needs -prime <= n < 2 prime.
  // It has no branch, which would be mispredicted half the time.
  [[nodiscard]] i64 wrap(i64 n) const { return n + (prime_ & n >> 63) - (prime_ & ~((n - prime_) >> 63)); }
  // The quotient is below 2^48, so its three roundings put it off by less than 1.
  [[nodiscard]] i64 multiply(i64 a, i64 b) const {
    const auto quotient = static_cast<i64>(static_cast<double>(a) * static_cast<double>(b) * reciprocal_);
    return wrap(static_cast<i64>(static_cast<u64>(a) * b - static_cast<u64>(quotient) * prime_));
  }
  [[nodiscard]] i64 invert(i64 n) const {
    mpz_class inverse = to_mpz(n);
    mpz_invert(inverse.get_mpz_t(), inverse.get_mpz_t(), to_mpz(prime_).get_mpz_t());
    return static_cast<i64>(to_u128(inverse));
  }
  // Montgomery's trick: three products each, and an inversion for each chain. Several chains hide the
  // products' latency. Needs no zero.
  [[nodiscard]] std::vector<i64> divide_by_all(i64 dividend, const std::vector<i64>& numbers) const {
    constexpr size_t kChains = 4;
    const size_t count = numbers.size();
    const u64 over_prime = invert_word(prime_);
    // a b / 2^64, which is quicker than multiply(). Each quotient meets that factor as often above as below.
    const auto times = [prime = prime_, over_prime](i64 a, i64 b) {
      const u128 product = u128{static_cast<u64>(a)} * static_cast<u64>(b);
      const u128 multiple = u128{static_cast<u64>(product) * over_prime} * static_cast<u64>(prime);
      const auto rest = static_cast<i64>(static_cast<u64>(product >> 64) - static_cast<u64>(multiple >> 64));
      return rest + (prime & rest >> 63);
    };
    std::vector<i64> quotients(count + kChains, 1);
    for (size_t i = 0; i < count; ++i) quotients[i + kChains] = times(quotients[i], numbers[i]);
    // Each of the last places becomes the dividend over its chain's product.
    for (size_t i = std::max(count, kChains); i < count + kChains; ++i)
      quotients[i] = multiply(dividend, invert(quotients[i]));
    for (size_t i = count; i-- > 0;) {
      const i64 inverse = quotients[i + kChains];
      quotients[i + kChains] = times(inverse, quotients[i]);
      quotients[i] = times(inverse, numbers[i]);
    }
    quotients.erase(quotients.begin(), quotients.begin() + kChains);
    return quotients;
  }

 private:
  i64 prime_;
  double reciprocal_;
};

}  // namespace mfaktd
