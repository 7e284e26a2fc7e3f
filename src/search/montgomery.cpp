#include "search/montgomery.h"

#include <array>
#include <bit>
#include <primesieve.hpp>

namespace mfaktd {

namespace {

// The same as Montgomery on one limb, at a third of the cost.
class NarrowMontgomery {
 public:
  static constexpr int kMostBits = 60;

  NarrowMontgomery() = default;
  explicit NarrowMontgomery(u128 q) : q_(static_cast<u64>(q)), minus_inverse_(0 - invert_word(q_)) {}

  // Below n / R + q, for R = 2^64.
  [[nodiscard]] u64 reduce(u128 n) const {
    return static_cast<u64>((n + u128{static_cast<u64>(n) * minus_inverse_} * q_) >> 64);
  }
  // Needs x < 4q. Then x^2 / R < 16 q^2 / R < q, so the result is below 2q and may be doubled.
  [[nodiscard]] u64 square(u64 x) const { return reduce(u128{x} * x); }

 private:
  u64 q_ = 0;
  u64 minus_inverse_ = 0;
};

// R 2^g modulo q, for g from -32 to 31; and x / R.
u64 start_of(const NarrowMontgomery& /*arithmetic*/, int g, u128 q) {
  return static_cast<u64>(power_of_two(64 + g) % q);
}
u128 start_of(const Montgomery& /*arithmetic*/, int g, u128 q) {
  return (power_of_two(96 + g) % q << 32) % q;
}
u128 end_of(const NarrowMontgomery& arithmetic, u64 x) { return arithmetic.reduce(x); }
u128 end_of(const Montgomery& arithmetic, u128 x) {
  return arithmetic.reduce(static_cast<u64>(x), x >> 64, 0);
}

// Several powers are computed side by side, to hide the multiplications' latency. Each starts from its
// exponent's top part. A last group that is short repeats its last modulus.
template <class Arithmetic, class Word, class Exponent>
std::vector<u128> powers_by(const std::function<i128(u128)>& exponent_for, std::span<const u128> moduli) {
  constexpr std::size_t kInFlight = 4;
  std::vector<u128> powers(divide_up(moduli.size(), kInFlight) * kInFlight);
  for (std::size_t first = 0; first < moduli.size(); first += kInFlight) {
    const auto modulus = [&](std::size_t i) { return moduli[std::min(first + i, moduli.size() - 1)]; };
    std::array<Arithmetic, kInFlight> q;
    std::array<Exponent, kInFlight> exponents{};
    std::array<Word, kInFlight> x{};
    int steps = 0;
    for (std::size_t i = 0; i < kInFlight; ++i) {
      q[i] = Arithmetic(modulus(i));
      exponents[i] = static_cast<Exponent>(exponent_for(modulus(i)));
      steps = std::max(steps, bit_length(std::max(exponents[i], -exponents[i])) - 5);
    }
    for (std::size_t i = 0; i < kInFlight; ++i)
      x[i] = start_of(q[i], static_cast<int>(exponents[i] >> steps), modulus(i));
    while (steps-- > 0) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kInFlight; ++i)
        x[i] = q[i].square(x[i]) << static_cast<int>(exponents[i] >> steps & 1);
    }
    for (std::size_t i = 0; i < kInFlight; ++i) powers[first + i] = end_of(q[i], x[i]);
  }
  powers.resize(moduli.size());
  return powers;
}

bool are_narrow(std::span<const u128> moduli) {
  return std::ranges::all_of(moduli, [](u128 q) { return q >> NarrowMontgomery::kMostBits == 0; });
}

// Multiplying q by the inverse of a prime d modulo the word's size gives q / d if d divides q, and otherwise
// a number above any such quotient.
template <class Word>
void drop_small_multiples(std::vector<u128>& candidates) {
  static const auto divisors = [] {
    std::vector<u64> primes;
    primesieve::generate_primes(3, 600, &primes);
    std::vector<std::pair<Word, Word>> all;
    all.reserve(primes.size());
    for (const u64 prime : primes)
      all.emplace_back(invert_word(prime) * (2 - Word{prime} * invert_word(prime)), ~Word{0} / prime);
    return all;
  }();
  std::erase_if(candidates, [](u128 candidate) {
    const auto q = static_cast<Word>(candidate);
    return std::ranges::any_of(
        divisors, [q](const auto& each) { return q * each.first <= each.second && q * each.first > 1; });
  });
}

}  // namespace

std::vector<u128> powers_of_two_mod(const std::function<i128(u128)>& exponent_for,
                                    std::span<const u128> moduli) {
  return are_narrow(moduli) ? powers_by<NarrowMontgomery, u64, i64>(exponent_for, moduli)
                            : powers_by<Montgomery, u128, i128>(exponent_for, moduli);
}

void drop_composites(std::vector<u128>& candidates) {
  are_narrow(candidates) ? drop_small_multiples<u64>(candidates) : drop_small_multiples<u128>(candidates);
  const std::vector<u128> powers = powers_of_two_mod([](u128 q) { return q - 1; }, candidates);
  for (std::size_t i = 0; i < powers.size(); ++i) candidates[i] *= powers[i] == 1 ? 1 : 0;
  std::erase(candidates, 0);
}

// No composite below 3.4 * 10^14 passes Miller and Rabin's test to these bases (Jaeschke, 1993). All values
// stay below 2n, as NarrowMontgomery::square() shows.
bool is_odd_prime(u64 n) {
  static_assert(kMaxExponentBits <= 48);
  constexpr std::array<u64, 7> kBases{2, 3, 5, 7, 11, 13, 17};
  if (n <= kBases.back() || n % 2 == 0) return n != 2 && std::ranges::count(kBases, n) != 0;
  const NarrowMontgomery q(n);
  const u64 one = (0 - n) % n;
  std::array<u64, kBases.size()> bases{};
  std::ranges::transform(kBases, bases.begin(), [&](u64 base) { return base * one % n; });
  std::array powers = bases;
  const int twos = std::countr_zero(n - 1);
  for (int bit = bit_length(n) - 2; bit >= twos; --bit) {
    for (u64& each : powers) each = q.square(each);
    if ((n >> bit & 1) == 0) continue;
    for (std::size_t i = 0; i < powers.size(); ++i) powers[i] = q.reduce(u128{powers[i]} * bases[i]);
  }
  return std::ranges::all_of(powers, [&](u64 power) {
    const auto is = [&](u64 residue) { return power == residue || power == residue + n; };
    if (is(one)) return true;
    for (int left = twos; left > 0; --left, power = q.square(power)) {
      if (is(n - one)) return true;
    }
    return false;
  });
}

}  // namespace mfaktd
