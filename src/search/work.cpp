#include "search/work.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/bisect.h"

namespace mfaktd {

namespace {

// Sums 1 / ln q by the midpoint rule, on stretches over which q at most doubles. Candidates are prime to 2,
// 3, 5, 7, 11 and p, and each such prime l raises the density by l / (l - 1).
double primes_by_steps(const Number& number, u128 first_k, u128 count, double step) {
  const auto p = static_cast<double>(number.exponent);
  auto k = static_cast<double>(first_k);
  double sum = 0;
  for (auto left = static_cast<double>(count); left > 0;) {
    const double stretch = std::min(left, std::ceil(k / step));
    sum += stretch / std::log(2 * p * (k + (stretch - 1) / 2 * step) + 1);
    k += stretch * step;
    left -= stretch;
  }
  return sum * 4.8125 * p / (p - 1);
}

}  // namespace

double primes_in_run(const Number& number, u128 first_k, u128 count) {
  return primes_by_steps(number, first_k, count, kClassModulus);
}

double primes_between(const Number& number, u128 first_k, u128 last_k, u128 count) {
  if (count == 0) return 0;
  const u128 length = last_k - first_k + 1;
  return primes_by_steps(number, first_k, length, 1) * static_cast<double>(count) /
         static_cast<double>(length);
}

void Work::spell_out() {
  if (span.count == 0) return;
  span.numbering().for_each_class({0, span.count}, [&](u128 first_k, u128 count) {
    runs.push_back({first_k, static_cast<u64>(count)});
  });
  span = {};
}

u64 Work::size() const {
  if (form() != Form::kNone) return static_cast<u64>(form_rows.rows.size()) * form_rows.row_length();
  u64 count = span.count;
  for (const KRun& run : runs) count += run.count;
  return count;
}

u128 Work::least_k() const {
  if (span.count != 0) return span.first;
  return form() != Form::kNone ? form_rows.least_k : std::ranges::min(runs).first;
}

u128 Work::greatest_k() const {
  if (span.count != 0) return span.last;
  return form() != Form::kNone ? form_rows.greatest_k : std::ranges::max(runs, {}, &KRun::last).last();
}

double Work::expected_primes(const Number& number) const {
  if (form() != Form::kNone) return form_rows.expected_primes();
  double sum = primes_between(number, span.first, span.last, span.count);
  for (const KRun& run : runs) sum += primes_in_run(number, run.first, run.count);
  return sum;
}

std::vector<u128> Work::list(std::span<const Interval> stretches) const {
  if (form() != Form::kNone) return form_rows.list(stretches);
  std::vector<u128> ks;
  if (span.count != 0) {
    const ClassNumbering numbering = span.numbering();
    for (const Interval& each : stretches) {
      ks.reserve(ks.size() + static_cast<std::size_t>(each.size()));
      numbering.for_each_class(each, [&](u128 k, u128 count) {
        for (; count > 0; --count, k += kClassModulus) ks.push_back(k);
      });
    }
    return ks;
  }
  const auto k_at = k_at_point();
  for (const auto [begin, end] : stretches) {
    for (auto point = static_cast<u64>(begin); point < end; ++point) ks.push_back(k_at(point).value_or(0));
  }
  return ks;
}

std::function<std::optional<u128>(u64)> Work::k_at_point() const {
  if (form() != Form::kNone) return form_rows.k_at_point();
  if (span.count != 0) return [numbering = span.numbering()](u64 point) { return numbering.k_at(point); };
  std::vector<u64> starts{0};
  starts.reserve(runs.size() + 1);
  for (const KRun& run : runs) starts.push_back(starts.back() + run.count);
  return [this, starts = std::move(starts)](u64 point) {
    const u64* const start = last_up_to<u64>(starts, point);
    return runs[start - starts.data()].k(point - *start);
  };
}

std::function<bool(u128)> Work::membership() const {
  if (form() != Form::kNone) {
    return [least = least_k(), greatest = greatest_k()](u128 k) { return least <= k && k <= greatest; };
  }
  if (span.count != 0) {
    return [its = span, classes = ClassSet(span.number)](u128 k) {
      return its.first <= k && k <= its.last && classes.holds(k);
    };
  }
  // The k-runs of each class form a chain. Places count from 1, and 0 ends a chain.
  std::vector<u32> first_of_class(kClassModulus);
  std::vector<u32> next(runs.size() + 1);
  for (u32 place = 1; place <= runs.size(); ++place)
    next[place] = std::exchange(first_of_class[runs[place - 1].first % kClassModulus], place);
  return [runs = runs, first_of_class = std::move(first_of_class), next = std::move(next)](u128 k) {
    for (u32 place = first_of_class[k % kClassModulus]; place != 0; place = next[place]) {
      if (runs[place - 1].first <= k && k <= runs[place - 1].last()) return true;
    }
    return false;
  };
}

}  // namespace mfaktd
