#include "engine/cpu/sieve.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace mfaktd::cpu {

static_assert(std::endian::native == std::endian::little, "bitmaps are read as bytes and as words");

Sieve::Sieve() = default;

void Sieve::start(const SievingPrimes& primes, u32 limit, const Span& span) {
  primes_ = primes.up_to(limit);
  hits_.resize(primes_.size());
  primes.first_hits(span, hits_);
  left_ = span.count;
}

std::span<const u64> Sieve::next_segment() {
  if (left_ == 0) return {};
  const auto length = static_cast<u32>(std::min<u64>(left_, kSegmentBits));
  left_ -= length;
  words_.assign(divide_up(length, 64U), ~u64{0});
  words_.back() >>= (0 - length) % 64;
  for (size_t i = 0; i < primes_.size(); ++i) {
    u32 at = hits_[i];
    for (; at < length; at += primes_[i]) words_[at / 64] &= ~(u64{1} << at % 64);
    hits_[i] = at - length;
  }
  return words_;
}

void Sieve::write(const SievingPrimes& primes, u32 limit, const Span& span, std::span<u32> bitmap) {
  const u64 words = divide_up<u64>(span.count, 32);
  if (bitmap.size() < words) throw std::length_error("the bitmap is too short for the span");
  start(primes, limit, span);
  for (u64 done = 0; done < words; done += kSegmentBits / 32) {
    std::memcpy(&bitmap[done], next_segment().data(), std::min<u64>(words - done, kSegmentBits / 32) * 4);
  }
}

}  // namespace mfaktd::cpu
