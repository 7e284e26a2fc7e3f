// Candidates in the shape that engines sieve. Most other code needs only Work's methods. Three places outside
// the search and the engines read its members, and must learn of any new shape: the workers' protocol, the
// check of a chunk's division, and the self-test's Wagstaff cosets.
#pragma once

#include <functional>
#include <vector>

#include "search/class_set.h"
#include "search/form_rows.h"
#include "search/stage.h"

namespace mfaktd {

// The candidates with k = first + i * kClassModulus, for i < count.
struct KRun {
  u128 first = 0;
  u64 count = 0;

  [[nodiscard]] u128 k(u64 i) const { return first + u128{i} * kClassModulus; }
  [[nodiscard]] u128 last() const { return k(count - 1); }

  friend auto operator<=>(const KRun&, const KRun&) = default;
};

// The expected number of primes in a k-run, to within 0.1%. The count may exceed 2^64.
double primes_in_run(const Number& number, u128 first_k, u128 count);

// All the candidates between two values of k. It stands for one k-run of each class, by rising class, and
// costs a tiny job far less than those would.
struct KSpan {
  Number number;
  u128 first = 0;
  u128 last = 0;
  u64 count = 0;  // of the candidates; 0 for no span

  [[nodiscard]] ClassNumbering numbering() const { return {ClassSet(number), first, last}; }
};

// The expected number of primes among `count` candidates that lie evenly between two values of k, to within
// 0.1%.
double primes_between(const Number& number, u128 first_k, u128 last_k, u128 count);

enum class WorkKind : u8 { kClasses, kPatches, kOrbits };

// K-runs, a span, or the rows of a form.
struct Work {
  // Disjoint, in any order, of any classes, and under 2^48 candidates in all.
  std::vector<KRun> runs;
  FormRows form_rows;
  KSpan span;

  // Turns a span into k-runs. Every point keeps its number.
  void spell_out();

  [[nodiscard]] Form form() const { return form_rows.form; }
  [[nodiscard]] WorkKind kind() const {
    return form() == Form::kNone ? WorkKind::kClasses
           : form_rows.by_orbits ? WorkKind::kOrbits
                                 : WorkKind::kPatches;
  }
  // The points that an engine must sweep: the candidates of the k-runs, or all points of the rows. They are
  // numbered from 0 in that order.
  [[nodiscard]] u64 size() const;
  [[nodiscard]] u128 least_k() const;
  [[nodiscard]] u128 greatest_k() const;
  [[nodiscard]] double expected_primes(const Number& number) const;
  // The k of each candidate in these stretches of the points, or in all. Only for short ones.
  [[nodiscard]] std::vector<u128> list(std::span<const Interval> stretches) const;
  [[nodiscard]] std::vector<u128> list() const { return list(std::array{Interval{0, size()}}); }
  // Gives the k at a point below size(), unless that is no candidate. The work must outlive it.
  [[nodiscard]] std::function<std::optional<u128>(u64)> k_at_point() const;
  // A quick test of whether a k belongs to this work. Of a form's, it tests only the range.
  [[nodiscard]] std::function<bool(u128)> membership() const;
};

}  // namespace mfaktd
