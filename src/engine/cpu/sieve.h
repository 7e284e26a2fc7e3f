// The segmented sieve. A survivor is exactly a candidate with no prime factor from 13 to the limit.
#pragma once

#include <span>
#include <vector>

#include "engine/cpu/sieving_primes.h"

namespace mfaktd::cpu {

// One thread's sieve. Reuse it: it keeps its buffers.
class Sieve {
 public:
  static constexpr u32 kSegmentBits = u32{1} << 21;

  Sieve();

  // Begins a span, for about 3 ns a prime. Needs limit <= primes.limit(), and `primes` to outlive the span.
  // A limit of 0 strikes nothing.
  void start(const SievingPrimes& primes, u32 limit, const Span& span);
  // The survivors of the span's next kSegmentBits candidates, or of all that are left: bit i % 64 of word
  // i / 64 is candidate i, and bits past the span's end are 0. Empty at the end; valid until the next call.
  std::span<const u64> next_segment();

  // Sieves a whole span into the first divide_up(span.count, 32) words of `bitmap`, which are only written:
  // bit i % 32 of word i / 32 is set if candidate i survives. Throws std::length_error if they do not fit.
  void write(const SievingPrimes& primes, u32 limit, const Span& span, std::span<u32> bitmap);

 private:
  std::span<const u32> primes_;
  std::vector<u32> hits_;  // each prime's first, counted from the start of the next segment
  std::vector<u64> words_;
  u64 left_ = 0;
};

}  // namespace mfaktd::cpu
