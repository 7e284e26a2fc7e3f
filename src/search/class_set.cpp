#include "search/class_set.h"

#include <algorithm>

#include "search/form.h"

namespace mfaktd {
namespace {

using Words = std::array<u64, ClassSet::kWords>;

// For plain x86-64, GCC makes std::popcount a call into its library. A tiny job would make hundreds.
u32 count_ones(u64 word) {
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return static_cast<u32>(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// For each exponent modulo kPeriod, the residues whose candidates pass a test that depends only on k modulo
// kPeriod.
template <u32 kPeriod, class Test>
std::array<Words, kPeriod> tabulate(Test passes) {
  std::array<Words, kPeriod> table{};
  for (u32 exponent = 0; exponent < kPeriod; ++exponent) {
    for (u32 k = 0; k < 64 * ClassSet::kWords; ++k)
      table[exponent][k / 64] |= u64{passes(2 * k * exponent + 1)} << k % 64;
  }
  return table;
}

template <u32 kPrime>
const Words& prime_to(u64 exponent) {
  static const auto table = tabulate<kPrime>([](u32 q) { return q % kPrime != 0; });
  return table[exponent % kPrime];
}

template <u32 kSecondSquare>
const Words& with_square(u64 exponent) {
  static const auto table = tabulate<4>([](u32 q) { return q % 8 == 1 || q % 8 == kSecondSquare; });
  return table[exponent % 4];
}

const Words& without_form(u64 exponent) {
  static const auto table = tabulate<12>([](u32 q) { return form_of(q) == Form::kNone; });
  return table[exponent % 12];
}

const Words& without_octic(u64 exponent) {
  static const auto table = tabulate<4>([](u32 q) { return form_of(q) != Form::kOctic; });
  return table[exponent % 4];
}

}  // namespace

ClassSet::ClassSet(const Number& number, Subset subset) {
  const u64 p = number.exponent;
  words_ = number.kind == NumberKind::kMersenne ? with_square<7>(p) : with_square<3>(p);
  const auto keep = [this](const Words words) {  // a copy, so that the compiler may use vectors
    for (u32 i = 0; i < kWords; ++i) words_[i] &= words[i];
  };
  for (const Words* each : {&prime_to<3>(p), &prime_to<5>(p), &prime_to<7>(p), &prime_to<11>(p)}) keep(*each);
  if (subset == Subset::kWithoutOctic) keep(without_octic(p));
  if (subset == Subset::kWithoutForm) keep(without_form(p));
}

u32 ClassSet::first_from(u32 residue) const {
  while (residue < kClassModulus && bits_from(residue) == 0) residue += 64;
  return residue < kClassModulus ? residue + std::countr_zero(bits_from(residue)) : residue;
}

ClassNumbering::ClassNumbering(const ClassSet& classes, u128 first_k, u128 last_k)
    : classes_(classes), first_k_(first_k), length_(last_k >= first_k ? last_k - first_k + 1 : 0) {
  for (u32 i = 1; i < counts_.size(); ++i)
    counts_[i] = counts_[i - 1] + count_ones(classes_.bits_from(64 * (i - 1)));
  size_ = count_below(kClassModulus);
}

u32 ClassNumbering::classes_below(u32 residue) const {
  return counts_[residue / 64] +
         count_ones(classes_.bits_from(residue / 64 * 64) & ((u64{1} << residue % 64) - 1));
}

u128 ClassNumbering::count_below(u32 residue) const {
  const auto below = [&](u32 end) { return classes_below(std::min(end, residue)); };
  const u32 wrapped = std::max(first_ + extra_, kClassModulus) - kClassModulus;
  return rounds_ * below(residue) + (below(first_ + extra_) - below(first_) + below(wrapped));
}

u32 ClassNumbering::class_at(u128 index) const {
  u32 residue = 0;
  for (u32 step = std::bit_floor(kClassModulus); step > 0; step /= 2) {
    if (residue + step < kClassModulus && count_below(residue + step) <= index) residue += step;
  }
  return residue;
}

u128 ClassNumbering::k_at(u128 index) const {
  const u32 residue = class_at(index);
  return first_k_ + steps_to(residue) + (index - count_below(residue)) * kClassModulus;
}

std::optional<u128> ClassNumbering::index_of(u128 k) const {
  if (k < first_k_ || k - first_k_ >= length_ || !classes_.holds(k)) return std::nullopt;
  return count_below(static_cast<u32>(k % kClassModulus)) + (k - first_k_) / kClassModulus;
}

}  // namespace mfaktd
