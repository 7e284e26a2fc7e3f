// The classes (k mod 4620) that can hold a factor, and the numbering of their candidates.
#pragma once

#include <algorithm>
#include <array>

#include "search/intervals.h"
#include "search/number.h"

namespace mfaktd {

constexpr u32 kClassModulus = 4 * 3 * 5 * 7 * 11;

// The classes in which 2 (or -2, for Wagstaff numbers) is a square modulo the candidates, and none of 3, 5, 7
// and 11 divides them. There are 960 if p > 11.
class ClassSet {
 public:
  enum class Subset : u8 { kAll, kWithoutOctic, kWithoutForm };
  static constexpr u32 kWords = kClassModulus / 64 + 2;  // they run on into the next period

  explicit ClassSet(const Number& number, Subset subset = Subset::kAll);

  [[nodiscard]] bool holds(u128 k) const { return (bits_from(static_cast<u32>(k % kClassModulus)) & 1) != 0; }
  // Bit i is set if it has the class of residue + i. Needs a residue below the modulus.
  [[nodiscard]] u64 bits_from(u32 residue) const {
    return static_cast<u64>((u128{words_[residue / 64 + 1]} << 64 | words_[residue / 64]) >> residue % 64);
  }
  // Its first class from this residue on; the modulus or more if there is none.
  [[nodiscard]] u32 first_from(u32 residue) const;

 private:
  std::array<u64, kWords> words_;
};

// Numbers the candidates of some classes between two values of k: by rising class, then by rising k.
class ClassNumbering {
 public:
  // The range is empty if the last k is below the first.
  ClassNumbering(const ClassSet& classes, u128 first_k, u128 last_k);

  [[nodiscard]] const ClassSet& classes() const { return classes_; }
  [[nodiscard]] u128 size() const { return size_; }
  // The classes below this residue, which may be the modulus, and their candidates.
  [[nodiscard]] u32 classes_below(u32 residue) const;
  [[nodiscard]] u128 count_below(u32 residue) const;
  // These two need an index below size().
  [[nodiscard]] u32 class_at(u128 index) const;
  [[nodiscard]] u128 k_at(u128 index) const;
  // Nothing unless k is one of its candidates.
  [[nodiscard]] std::optional<u128> index_of(u128 k) const;

  // Calls visit(first k, count) for the part of each class that the indexes reach.
  template <class Visit>
  void for_each_class(Interval indexes, Visit visit) const {
    if (indexes.begin >= indexes.end) return;
    u32 residue = class_at(indexes.begin);
    for (u128 skipped = indexes.begin - count_below(residue);; skipped = 0) {
      const u128 count = std::min(count_in(residue) - skipped, indexes.size());
      visit(first_k_ + steps_to(residue) + skipped * kClassModulus, count);
      indexes.begin += count;
      if (indexes.begin == indexes.end) return;
      residue = classes_.first_from(residue + 1);
      if (count_in(residue) == 0) residue = class_at(indexes.begin);
    }
  }

 private:
  [[nodiscard]] u32 steps_to(u32 residue) const { return (residue + kClassModulus - first_) % kClassModulus; }
  [[nodiscard]] u128 count_in(u32 residue) const { return rounds_ + (steps_to(residue) < extra_ ? 1 : 0); }

  ClassSet classes_;
  u128 first_k_;
  u128 length_;
  // Each class has one candidate in every round of 4620 values of k. The extra values give one more to the
  // classes that come soonest after the first k's.
  u128 rounds_ = length_ / kClassModulus;
  u32 extra_ = static_cast<u32>(length_ % kClassModulus);
  u32 first_ = static_cast<u32>(first_k_ % kClassModulus);
  std::array<std::uint16_t, ClassSet::kWords - 1> counts_{};  // of the classes below each multiple of 64
  u128 size_ = 0;
};

}  // namespace mfaktd
