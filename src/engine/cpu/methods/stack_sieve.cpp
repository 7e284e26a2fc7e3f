#include "engine/cpu/methods/stack_sieve.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/cpu/methods/extract.h"
#include "engine/methods/phases.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/methods/stack_sieve.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mfaktd::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr size_t kStack = StackSieve::kPatches;

// The pieces of the x or the y of each patch's middle point.
struct StackPieces {
  alignas(64) u32 low[kStack], middle[kStack], high[kStack];

  HWY_INLINE void set(size_t patch, forms::Pieces pieces) {
    low[patch] = pieces.low;
    middle[patch] = pieces.middle;
    high[patch] = pieces.high;
  }
  [[nodiscard]] HWY_INLINE u32 phase(size_t patch, forms::PieceWeights by) const {
    return by.low * low[patch] + by.middle * middle[patch] + by.high * high[patch];
  }
};

// It reads and writes up to a vector too far.
template <class Tag>
HWY_INLINE void fill_patches(Tag tag, const forms::StackTables& tables, const u32* HWY_RESTRICT places,
                             size_t pitch, u32* HWY_RESTRICT struck) {
  constexpr size_t kAtOnce = 4;
  for (size_t patch = 0; patch < kStack; patch += kAtOnce) {
    for (size_t word = 0; word < tables.words; word += hn::Lanes(tag)) {
      const u32* const patterns = tables.pattern_words.data() + word;
      hn::Vec<Tag> dead[kAtOnce];
      HWY_UNROLL(4) for (auto& each : dead) each = hn::Zero(tag);
      for (const u32* place = places + patch; place < places + kStack * tables.patterns.size();
           place += kStack) {
        HWY_UNROLL(4)
        for (size_t i = 0; i < kAtOnce; ++i) dead[i] = dead[i] | hn::LoadU(tag, patterns + place[i]);
      }
      HWY_UNROLL(4)
      for (size_t i = 0; i < kAtOnce; ++i) hn::StoreU(dead[i], tag, struck + (patch + i) * pitch + word);
    }
  }
}

// A prime takes the patches in turn, so that no strike waits for the one before.
template <size_t kKind>
HWY_INLINE void strike_lists(const forms::StackTables& tables, const StackPieces& x, const StackPieces& y,
                             size_t pitch, u32* HWY_RESTRICT struck) {
  constexpr u32 kLength = forms::list_length(kKind);
  const std::uint16_t* const hits = tables.hits.data();
  for (const forms::ListedPrime each : tables.listed[kKind]) {
    const auto list_at = [&](u32 phase) HWY_ATTR {
      return each.first_list + static_cast<u32>((u64{phase} * each.prime + (u64{1} << 31)) >> 32);
    };
    alignas(64) u32 lists[2][kStack];
    for (size_t patch = 0; patch < kStack; ++patch) {
      const u32 of_x = x.phase(patch, each.by_x);
      const u32 of_y = y.phase(patch, each.by_y);
      lists[0][patch] = list_at(of_x + of_y) * kLength;
      lists[1][patch] = (list_at(of_x - of_y) + each.prime + 1) * kLength;
    }
    for (const auto& of_root : lists) {
      for (size_t patch = 0; patch < kStack; ++patch) {
        const std::uint16_t* const list = hits + of_root[patch];
        u32* const mine = struck + patch * pitch;
        HWY_UNROLL(8) for (u32 i = 0; i < kLength; ++i) mine[list[i] / 32] |= 1U << list[i] % 32;
      }
    }
  }
}

}  // namespace

// `places` has room for a place for each pattern and patch.
void sieve_stack(const forms::StackTables& tables, const Point* middles, u32* HWY_RESTRICT places,
                 size_t pitch, u32* struck) {
  StackPieces x;
  StackPieces y;
  alignas(64) i64 xs[kStack];
  alignas(64) i64 ys[kStack];
  for (size_t patch = 0; patch < kStack; ++patch) {
    xs[patch] = middles[patch].x;
    ys[patch] = middles[patch].y;
    x.set(patch, forms::Pieces(xs[patch]));
    y.set(patch, forms::Pieces(ys[patch]));
  }
  const u32 words = tables.words;
  for (u32* place = places; const forms::Pattern pattern : tables.patterns) {
    for (size_t patch = 0; patch < kStack; ++patch)
      place[patch] = forms::pattern_place(pattern, {xs[patch], ys[patch]}, words);
    place += kStack;
  }
  if (words <= 8) {  // NOLINT(bugprone-branch-clone): the branches differ where vectors are wider
    fill_patches(hn::CappedTag<u32, 8>(), tables, places, pitch, struck);
  } else {
    fill_patches(hn::ScalableTag<u32>(), tables, places, pitch, struck);
  }
  strike_lists<0>(tables, x, y, pitch, struck);
  strike_lists<1>(tables, x, y, pitch, struck);
  strike_lists<2>(tables, x, y, pitch, struck);
  strike_lists<3>(tables, x, y, pitch, struck);
}

// This is exact: every value but the quotient is a whole number below 2^53, and the quotient is at least
// 2^-16 from a whole number.
void find_points(const Patches& patches, Point origin, std::span<const u32> bits, double* HWY_RESTRICT xs,
                 double* HWY_RESTRICT ys) {
  const hn::ScalableTag<double> tag;
  const hn::Rebind<std::int32_t, decltype(tag)> integer_tag;
  const hn::Rebind<u32, decltype(tag)> bit_tag;
  const auto real = [&](auto n) HWY_ATTR { return hn::Set(tag, static_cast<double>(n)); };
  const auto columns = real(patches.columns());
  const auto over_columns = real(1.0 / patches.columns());
  for (size_t i = 0; i < bits.size(); i += hn::Lanes(tag)) {
    const auto bit = hn::PromoteTo(tag, hn::BitCast(integer_tag, hn::LoadU(bit_tag, bits.data() + i)));
    const auto row = hn::Floor((bit + real(0.5)) * over_columns);
    const auto x = hn::MulAdd(hn::NegMulAdd(row, columns, bit), real(patches.step().x), real(origin.x));
    const auto y = hn::MulAdd(row, real(patches.step().y), real(origin.y));
    hn::StoreU(hn::Abs(x) + real(Points::kBias), tag, xs + i);
    hn::StoreU(hn::Abs(y) + real(Points::kBias), tag, ys + i);
  }
}

// Every value is a whole number below 2^53. Of a cubic point's x, y and x + y exactly one is even, and the
// norm is u^2 + 3v^2 with half of that one as v. An origin is even, so the offset says which.
void find_orbit_points(const Orbits& orbits, std::span<const Orbits::Orbit> stack, const u32* offsets,
                       const size_t* ends, double* HWY_RESTRICT xs, double* HWY_RESTRICT ys) {
  const hn::ScalableTag<double> tag;
  const hn::Rebind<std::int32_t, decltype(tag)> integer_tag;
  const auto real = [&](auto n) HWY_ATTR { return hn::Set(tag, static_cast<double>(n)); };
  const auto is_even = [&](auto n) HWY_ATTR {
    return hn::PromoteTo(tag, n & hn::Set(integer_tag, 1)) == hn::Zero(tag);
  };
  const auto p = real(static_cast<i64>(orbits.number().exponent));
  const bool is_cubic = orbits.is_cubic();
  for (size_t orbit = 0; orbit < stack.size(); ++orbit) {
    const auto origin_x = real(stack[orbit].origin.x);
    const auto origin_y = real(stack[orbit].origin.y);
    for (size_t i = orbit == 0 ? 0 : ends[orbit - 1]; i < ends[orbit]; i += hn::Lanes(tag)) {
      const auto packed = hn::LoadU(integer_tag, reinterpret_cast<const std::int32_t*>(offsets) + i);
      const auto across = hn::ShiftRight<16>(packed);
      auto x = hn::MulAdd(hn::PromoteTo(tag, hn::ShiftRight<16>(hn::ShiftLeft<16>(packed))), p, origin_x);
      auto y = hn::MulAdd(hn::PromoteTo(tag, across), p, origin_y);
      if (is_cubic) {
        const auto half =
            hn::IfThenElse(is_even(across), y, hn::IfThenElse(is_even(packed), x, hn::Neg(x + y))) *
            real(0.5);
        x = hn::IfThenElse(is_even(across), x, y) + half;
        y = half;
      }
      hn::StoreU(hn::Abs(x) + real(Points::kBias), tag, xs + i);
      hn::StoreU(hn::Abs(y) + real(Points::kBias), tag, ys + i);
    }
  }
}

}  // namespace mfaktd::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mfaktd::cpu {
namespace {

HWY_EXPORT(sieve_stack);
HWY_EXPORT(find_points);
HWY_EXPORT(find_orbit_points);

}  // namespace

void StackSieve::sieve(const forms::StackTables& tables, std::span<const Point> points) {
  pitch_ = (tables.words / forms::StackTables::kSpareWords + 1) *
           forms::StackTables::kSpareWords;  // with the lists' spare word
  struck_.resize(kPatches * pitch_);
  places_.resize(kPatches * tables.patterns.size());
  alive_.resize(tables.words / 2);
  bits_.resize(64 * alive_.size() + forms::StackTables::kSpareWords);
  Point middles[kPatches];
  std::ranges::copy(points, middles);
  HWY_DYNAMIC_DISPATCH(sieve_stack)(tables, middles, places_.data(), pitch_, struck_.data());
}

std::span<const u32> StackSieve::survivors(size_t patch, u32 begin, u32 end) {
  const u32* const struck = &struck_[patch * pitch_];
  for (size_t i = 0; i < alive_.size(); ++i) alive_[i] = ~(struck[2 * i] | u64{struck[2 * i + 1]} << 32);
  std::span<const u32> bits(bits_.data(), extract_survivors(alive_, 0, bits_));
  while (!bits.empty() && bits.front() < begin) bits = bits.subspan(1);
  while (!bits.empty() && bits.back() >= end) bits = bits.first(bits.size() - 1);
  return bits;
}

void PointList::make_room(size_t more) {
  if (const size_t room = size_ + more + Points::kOverrun; x_.size() < room) {
    x_.resize(2 * room, Points::kBias + 1);
    y_.resize(2 * room, Points::kBias);
    indexes_.resize(2 * room);
    std::iota(indexes_.begin(), indexes_.end(), 0);
  }
}

void PointList::add(const Patches& patches, Point origin, std::span<const u32> bits) {
  make_room(bits.size());
  HWY_DYNAMIC_DISPATCH(find_points)(patches, origin, bits, &x_[size_], &y_[size_]);
  size_ += bits.size();
}

void PointList::add(const Orbits& orbits, std::span<const Orbits::Orbit> stack, const u32* offsets,
                    const size_t* ends) {
  make_room(ends[stack.size() - 1]);
  HWY_DYNAMIC_DISPATCH(find_orbit_points)(orbits, stack, offsets, ends, &x_[size_], &y_[size_]);
  size_ += ends[stack.size() - 1];
}

void PointList::drop(size_t count) {
  size_ -= count;
  std::memmove(x_.data(), x_.data() + count, size_ * sizeof(double));
  std::memmove(y_.data(), y_.data() + count, size_ * sizeof(double));
}

}  // namespace mfaktd::cpu
#endif
