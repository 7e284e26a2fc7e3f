#include "search/intervals.h"

#include <algorithm>

namespace mfaktd {

void IntervalSet::add(Interval added) {
  if (added.begin >= added.end) return;
  const auto first = std::partition_point(intervals_.begin(), intervals_.end(),
                                          [&](const Interval& each) { return each.end < added.begin; });
  auto last = first;
  for (; last != intervals_.end() && last->begin <= added.end; ++last) {
    added = {std::min(added.begin, last->begin), std::max(added.end, last->end)};
  }
  intervals_.insert(intervals_.erase(first, last), added);
}

void IntervalSet::remove(Interval removed) {
  if (removed.begin >= removed.end) return;
  std::vector<Interval> kept;
  for (const Interval& each : intervals_) {
    if (each.begin < removed.begin) kept.push_back({each.begin, std::min(each.end, removed.begin)});
    if (each.end > removed.end) kept.push_back({std::max(each.begin, removed.end), each.end});
  }
  intervals_ = std::move(kept);
}

std::vector<Interval> IntervalSet::gaps(Interval whole) const {
  std::vector<Interval> result;
  for (const Interval& each : intervals_) {
    if (each.begin >= whole.end) break;
    if (each.begin > whole.begin) result.push_back({whole.begin, each.begin});
    whole.begin = std::max(whole.begin, each.end);
  }
  if (whole.begin < whole.end) result.push_back(whole);
  return result;
}

u128 IntervalSet::size() const {
  u128 total = 0;
  for (const Interval& each : intervals_) total += each.size();
  return total;
}

}  // namespace mfaktd
