// No branch depends on the bits: each step stores a whole vector and advances by the number that were set.
#include "engine/cpu/methods/extract.h"

#include <array>
#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/cpu/methods/extract.cpp"
#include <hwy/foreach_target.h>  // includes this file again for each instruction set
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mfaktd::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE size_t extract(const u8* bytes, size_t length, u32 first, u32* HWY_RESTRICT indexes) {
  size_t count = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<u32> tag;
  auto next = hn::Iota(tag, first);
  HWY_UNROLL(4) for (size_t at = 0; at < length; at += 2) {
    // Highway's Compress zeroes the other lanes, and on Zen that form waits for its target's old value.
    const auto set = hn::LoadMaskBits(tag, bytes + at);
    _mm512_storeu_si512(indexes + count, _mm512_mask_compress_epi32(next.raw, set.raw, next.raw));
    count += hn::CountTrue(tag, set);
    next = next + hn::Set(tag, 16);
  }
#else
  static constexpr auto kSetBits = [] {
    std::array<std::array<u8, 8>, 256> table{};
    for (size_t byte = 0; byte < table.size(); ++byte) {
      for (u8 bit = 0, set = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) table[byte][set++] = bit;
      }
    }
    return table;
  }();
  const hn::CappedTag<u32, 8> tag;
  const hn::Rebind<u8, decltype(tag)> byte_tag;
  auto next = hn::Set(tag, first);
  HWY_UNROLL(4) for (size_t at = 0; at < length; ++at) {
    const u8 byte = bytes[at];
    for (size_t lane = 0; lane < 8; lane += hn::Lanes(tag)) {
      hn::StoreU(next + hn::PromoteTo(tag, hn::LoadU(byte_tag, &kSetBits[byte][lane])), tag,
                 indexes + count + lane);
    }
    count += hwy::PopCount(byte);
    next = next + hn::Set(tag, 8);
  }
#endif
  return count;
}

// On Arm the dispatch is a direct call, into which extract() cannot be inlined.
size_t extract_all(std::span<const u64> words, u32 first, u32* HWY_RESTRICT indexes) {
  return extract(reinterpret_cast<const u8*>(words.data()), words.size_bytes(), first, indexes);
}

size_t extract_each(std::span<const u32> words, const u32* firsts, u32* HWY_RESTRICT indexes) {
  size_t count = 0;
  for (size_t i = 0; i < words.size(); ++i) {
    count += extract(reinterpret_cast<const u8*>(&words[i]), sizeof(u32), firsts[i], indexes + count);
  }
  return count;
}

size_t pick_values(std::span<const u32> words, const u32* HWY_RESTRICT values, u32* HWY_RESTRICT picked) {
  const auto* const bytes = reinterpret_cast<const u8*>(words.data());
  size_t count = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const hn::ScalableTag<u32> tag;
  HWY_UNROLL(2) for (size_t at = 0; at < words.size_bytes(); at += 2) {
    const auto set = hn::LoadMaskBits(tag, bytes + at);
    const auto next = hn::LoadU(tag, values + 8 * at);
    _mm512_storeu_si512(picked + count, _mm512_mask_compress_epi32(next.raw, set.raw, next.raw));
    count += hn::CountTrue(tag, set);
  }
#else
  count = extract(bytes, words.size_bytes(), 0, picked);
  for (size_t i = 0; i < count; ++i) picked[i] = values[picked[i]];
#endif
  return count;
}

}  // namespace mfaktd::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mfaktd::cpu {

HWY_EXPORT(extract_all);
HWY_EXPORT(extract_each);
HWY_EXPORT(pick_values);

size_t extract_survivors(std::span<const u64> words, u32 first, std::span<u32> indexes) {
  if (indexes.size() < 64 * words.size()) throw std::length_error("the list of survivors is too short");
  return HWY_DYNAMIC_DISPATCH(extract_all)(words, first, indexes.data());
}

size_t extract_scattered(std::span<const u32> words, const u32* firsts, std::span<u32> indexes) {
  if (indexes.size() < 32 * words.size()) throw std::length_error("the list of survivors is too short");
  return HWY_DYNAMIC_DISPATCH(extract_each)(words, firsts, indexes.data());
}

size_t extract_values(std::span<const u32> words, const u32* values, std::span<u32> picked) {
  if (picked.size() < 32 * words.size()) throw std::length_error("the list of survivors is too short");
  return HWY_DYNAMIC_DISPATCH(pick_values)(words, values, picked.data());
}

}  // namespace mfaktd::cpu
#endif
