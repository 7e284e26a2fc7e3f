// Work on one form: consecutive rows of its patches or of its orbits.
#pragma once

#include <functional>

#include "search/orbits.h"
#include "search/patches.h"

namespace mfaktd {

// The candidates are the points of the rows that are not mirrored, and whose k is in the range. A composite
// can be at several points.
struct FormRows {
  Number number;
  Form form = Form::kNone;
  int bits = 0;
  Interval rows;  // of the level's all_rows(); not empty
  u128 least_k = 0;
  u128 greatest_k = 0;  // both inside the bit level
  bool by_orbits = false;

  // Those rows, with the whole of their level.
  static FormRows of(const Patches& patches, Interval rows);
  static FormRows of(const Orbits& orbits, Interval rows);

  // The rows are those of only one of these two.
  [[nodiscard]] Patches patches() const { return {number, form, bits}; }
  [[nodiscard]] Orbits orbits() const { return {number, form, bits}; }
  // The points of a row, and of a whole patch or orbit.
  [[nodiscard]] u32 row_length() const { return by_orbits ? orbits().points() : patches().columns(); }
  [[nodiscard]] u64 points() const { return by_orbits ? orbits().points() : patches().points(); }
  // The row of their level that holds the prime q, if any.
  [[nodiscard]] std::optional<u128> locate(u128 q) const {
    return by_orbits ? orbits().locate(q) : patches().locate(q);
  }
  [[nodiscard]] double expected_primes() const {
    return by_orbits ? orbits().expected_primes(rows) : patches().expected_primes(rows);
  }
  // See Work for these two.
  [[nodiscard]] std::vector<u128> list(std::span<const Interval> stretches) const;
  [[nodiscard]] std::function<std::optional<u128>(u64)> k_at_point() const;

  [[nodiscard]] FormRows with_rows(Interval others) const;
  // Narrows the range to about `length` candidates of each row, around this k.
  void narrow_to(u128 k, u64 length);

  // The columns of the candidates in a patch's row that starts at this point: left of the ring's hole, and
  // right.
  [[nodiscard]] std::array<Interval, 2> columns_of(const Patches& patches, Point start) const;
};

}  // namespace mfaktd
