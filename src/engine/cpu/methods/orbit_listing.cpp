#include "engine/cpu/methods/orbit_listing.h"

#include <stdexcept>

#include "engine/cpu/methods/extract.h"
#include "search/residues.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/methods/orbit_listing.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mfaktd::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_NATIVE_FMA
// Montgomery's trick, on the denominators 1 + d t^2, of which a pole's is taken as 1. Numbers are whole, and
// have a sign. docs/dev/mathematics.md shows that the products are exact.
std::vector<Orbits::Orbit> find_orbits(const Orbits& orbits, u64 first, u64 count) {
  constexpr size_t kChains = 32;  // enough vectors of any width to hide a product's latency
  const hn::CappedTag<double, 8> tag;
  const auto real = [&](auto n) HWY_ATTR { return hn::Set(tag, static_cast<double>(n)); };
  const u64 exponent = orbits.number().exponent;
  const auto p = real(exponent);
  const auto over_p = real(1) / p;
  const auto times = [&](auto a, auto b) HWY_ATTR {
    const auto rounded = a * b;
    return hn::NegMulAdd(hn::Round(rounded * over_p), p, rounded) + hn::MulSub(a, b, rounded);
  };
  const auto first_rows = hn::Iota(tag, static_cast<double>(first));
  const auto end = real(first + count);
  const auto row_at = [&](size_t i) HWY_ATTR { return first_rows + real(static_cast<i64>(i)); };
  const bool is_cubic = orbits.is_cubic();
  const size_t rows = divide_up<size_t>(count, kChains) * kChains;
  alignas(64) double denominators[kMostListedRows];
  alignas(64) double products[kMostListedRows + kChains];
  std::fill_n(products, kChains, 1);
  for (size_t i = 0; i < rows; i += hn::Lanes(tag)) {
    const auto n = times(row_at(i), row_at(i) * real(is_cubic ? 3 : 1)) + real(1);
    hn::StoreU(n, tag, denominators + i);
    hn::StoreU(times(hn::LoadU(tag, products + i), hn::IfThenElse(n == real(0), real(1), n)), tag,
               products + i + kChains);
  }

  const Residues residues(exponent);
  const i64 scale = orbits.squared_up({orbits.scale(), 0}).x;
  std::vector<i64> ends(kChains);
  for (size_t i = 0; i < kChains; ++i) ends[i] = residues.wrap(static_cast<i64>(products[rows + i]));
  std::ranges::copy(residues.divide_by_all(residues.wrap(2 * scale), ends), products + rows);
  for (size_t i = rows; i > 0;) {
    i -= hn::Lanes(tag);
    const auto n = hn::LoadU(tag, denominators + i);
    const auto inverse = hn::LoadU(tag, products + i + kChains);
    hn::StoreU(times(inverse, hn::LoadU(tag, products + i)), tag, products + i + kChains);
    hn::StoreU(times(inverse, hn::IfThenElse(n == real(0), real(1), n)), tag, products + i);
  }

  // The origins take the places of the numbers that they are made from.
  double* const xs = products + kChains;
  double* const ys = denominators;
  std::array<u64, kMostListedRows / 64> kept{};
  for (size_t i = 0; i < rows; i += hn::Lanes(tag)) {
    const auto quotient = hn::LoadU(tag, products + i + kChains);
    const auto either = hn::Abs(times(quotient, row_at(i)));
    const auto y = hn::Min(either, p - either);
    auto x = quotient - real(scale);
    for (int step = 0; step < 2; ++step) x = x + hn::IfThenElseZero(x < real(0), p);
    auto is_kept = hn::And(y <= x, x + x < p);
    if (is_cubic) {
      const auto is_even = [&](auto n) HWY_ATTR { return hn::Floor(n * real(0.5)) == n * real(0.5); };
      x = hn::IfThenElse(hn::AndNot(is_even(y), x == real(0)), p, x);
      is_kept = hn::And(is_even(x - y), real(3) * y <= x);
      x = (x - y) * real(0.5);
    }
    is_kept = hn::AndNot(hn::LoadU(tag, denominators + i) == real(0), hn::And(is_kept, row_at(i) < end));
    hn::StoreU(x, tag, xs + i);
    hn::StoreU(y, tag, ys + i);
    u8 bits[8];
    hn::StoreMaskBits(tag, is_kept, bits);
    kept[i / 64] |= u64{bits[0]} << i % 64;
  }
  u32 places[kMostListedRows];
  std::vector<Orbits::Orbit> all(extract_survivors(kept, 0, places));
  const i64 period = orbits.period();
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = {first + places[i],
              {period * static_cast<i64>(xs[places[i]]), period * static_cast<i64>(ys[places[i]])}};
  return all;
}
#else
std::vector<Orbits::Orbit> find_orbits(const Orbits& orbits, u64 first, u64 count) {
  return orbits.in_rows(first, count);
}
#endif

}  // namespace mfaktd::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mfaktd::cpu {

HWY_EXPORT(find_orbits);

std::vector<Orbits::Orbit> list_orbits(const Orbits& orbits, u64 first, u64 count) {
  if (count > kMostListedRows) throw std::length_error("too many rows to list at once");
  return HWY_DYNAMIC_DISPATCH(find_orbits)(orbits, first, count);
}

}  // namespace mfaktd::cpu
#endif
