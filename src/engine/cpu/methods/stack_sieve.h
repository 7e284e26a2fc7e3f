// The sieve of a stack of a form's small patches or orbits. It strikes only multiples of its primes, and
// points outside the ring.
#pragma once

#include <span>
#include <vector>

#include "engine/cpu/arithmetic/kernel.h"
#include "engine/methods/stack_tables.h"

namespace mfaktd::cpu {

// One thread's sieve. Reuse it: it keeps its buffers.
class StackSieve {
 public:
  static constexpr size_t kPatches = 16;  // in a full stack

  // Sieves kPatches at most, whose phases are taken at these points.
  void sieve(const forms::StackTables& tables, std::span<const Point> points);
  // The surviving bits from `begin` up to `end` of one of those patches, rising; valid until the next call.
  std::span<const u32> survivors(size_t patch, u32 begin, u32 end);
  // In place of survivors(), once: so many of one patch's words, in which a set bit is a survivor.
  std::span<u32> survivor_bits(size_t patch, size_t count) {
    const std::span<u32> words(&struck_[patch * pitch_], count);
    for (u32& word : words) word = ~word;
    return words;
  }

 private:
  std::vector<u32> places_;
  std::vector<u32> struck_;
  size_t pitch_ = 0;  // from a patch to the next
  std::vector<u64> alive_;
  std::vector<u32> bits_;
};

// Gathers the survivors of many patches, since one has too few to fill a kernel's vectors.
class PointList {
 public:
  // `bits` must be followed by a vector's worth of readable memory, as those of StackSieve are.
  void add(const Patches& patches, Point origin, std::span<const u32> bits);
  // The same for a stack of orbits, whose values are x^2 + y^2 or x^2 + 3y^2. Each orbit's offsets run up to
  // its entry in `ends`, and have a signed x in the low half and y in the high.
  void add(const Orbits& orbits, std::span<const Orbits::Orbit> stack, const u32* offsets,
           const size_t* ends);
  // Drops that many from the start of the list.
  void drop(size_t count);
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Points points(i64 d) const { return {x_.data(), y_.data(), d}; }
  // 0, 1, 2 and so on.
  [[nodiscard]] std::span<const u32> indexes(size_t count) const { return {indexes_.data(), count}; }

 private:
  void make_room(size_t more);

  size_t size_ = 0;
  std::vector<double> x_, y_;
  std::vector<u32> indexes_;
};

}  // namespace mfaktd::cpu
