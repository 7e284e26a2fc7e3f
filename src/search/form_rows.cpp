#include "search/form_rows.h"

#include <algorithm>
#include <utility>

#include "search/stage.h"

namespace mfaktd {
namespace {

std::optional<u128> k_in_orbit(const FormRows& rows, const Orbits& orbits, Point origin, Point steps) {
  const Point point = orbits.at(origin, steps);
  const u128 k = rows.number.k_of(orbits.value(point));
  return k < rows.least_k || k > rows.greatest_k || orbits.is_mirrored(origin, point) ? std::nullopt
                                                                                      : std::optional(k);
}

std::vector<u128> list_in_orbits(const FormRows& rows, std::span<const Interval> stretches) {
  const Orbits orbits = rows.orbits();
  const auto offsets = orbits.offsets();
  const u128 width = offsets->size();
  std::vector<u128> ks;
  for (const auto [begin, end] : stretches) {
    for (const auto [row, origin] : orbits.in_rows(static_cast<u64>(rows.rows.begin + begin / width),
                                                   static_cast<u64>(divide_up(end, width) - begin / width))) {
      const u128 first = (row - rows.rows.begin) * width;
      for (u128 at = std::max(first, begin); at < std::min(first + width, end); ++at) {
        if (const auto k = k_in_orbit(rows, orbits, origin, (*offsets)[at - first].steps)) ks.push_back(*k);
      }
    }
  }
  return ks;
}

std::function<std::optional<u128>(u64)> k_in_orbits(const FormRows& rows) {
  return [&rows, orbits = rows.orbits(), offsets = rows.orbits().offsets(), row = ~u64{0},
          found = std::vector<Orbits::Orbit>()](u64 point) mutable {
    if (const auto its = static_cast<u64>(rows.rows.begin) + point / offsets->size();
        std::exchange(row, its) != its)
      found = orbits.in_rows(row, 1);
    return found.empty()
               ? std::nullopt
               : k_in_orbit(rows, orbits, found[0].origin, (*offsets)[point % offsets->size()].steps);
  };
}

}  // namespace

FormRows FormRows::of(const Patches& patches, Interval rows) {
  const Stage level{patches.number(), patches.bits() - 1, patches.bits()};
  return {level.number, patches.form(), level.hi, rows, level.first_k(), level.last_k()};
}

FormRows FormRows::of(const Orbits& orbits, Interval rows) {
  const Stage level{orbits.number(), orbits.bits() - 1, orbits.bits()};
  return {level.number, orbits.form(), level.hi, rows, level.first_k(), level.last_k(), true};
}

FormRows FormRows::with_rows(Interval others) const {
  FormRows result = *this;
  result.rows = others;
  return result;
}

std::array<Interval, 2> FormRows::columns_of(const Patches& patches, Point start) const {
  if (patches.is_mirrored(start.y)) return {};
  // The columns whose values are below q. No x is 0.
  const auto below = [&](u128 q) {
    const u128 least = patches.value({0, start.y});
    const i64 reach = q > least ? static_cast<i64>(floor_sqrt(q - least - 1)) : 0;
    const auto first_from = [&](i64 x) { return divide_up(std::max<i64>(x - start.x, 0), patches.step().x); };
    return Interval{static_cast<u128>(first_from(-reach)), static_cast<u128>(first_from(reach + 1))};
  };
  const Interval disc = below(number.candidate(greatest_k) + 1);
  const Interval hole = below(number.candidate(least_k));
  return {Interval{disc.begin, hole.begin}, Interval{hole.end, disc.end}};
}

std::vector<u128> FormRows::list(std::span<const Interval> stretches) const {
  if (by_orbits) return list_in_orbits(*this, stretches);
  const Patches all = patches();
  const u128 width = all.columns();
  std::vector<u128> ks;
  for (const auto [begin, end] : stretches) {
    u128 first = begin - begin % width;  // the point at the start of each row in turn
    for (const Block& block : all.blocks({rows.begin + begin / width, rows.begin + divide_up(end, width)})) {
      for (const Point origin : all.origins(block.first_patch, block.patches)) {
        for (u32 row = block.first_row; row < block.end_row; ++row, first += width) {
          for (const Interval& columns : columns_of(all, all.at(origin, 0, row))) {
            for (u128 at = std::max(first + columns.begin, begin); at < std::min(first + columns.end, end);
                 ++at)
              ks.push_back(number.k_of(all.value(all.at(origin, static_cast<u32>(at - first), row))));
          }
        }
      }
    }
  }
  return ks;
}

// Successive calls mostly ask about the same patch, so the function keeps the last patch's origin.
std::function<std::optional<u128>(u64)> FormRows::k_at_point() const {
  if (by_orbits) return k_in_orbits(*this);
  return [this, all = patches(), patch = ~u64{0}, origin = Point()](u64 number_of_point) mutable {
    const u128 row = rows.begin + number_of_point / all.columns();
    if (const auto its = static_cast<u64>(row / all.rows()); std::exchange(patch, its) != its)
      origin = all.origins(patch, 1)[0];
    const Point point = all.at(origin, number_of_point % all.columns(), row % all.rows());
    const u128 k = number.k_of(all.value(point));
    return k < least_k || k > greatest_k || all.is_mirrored(point.y) ? std::nullopt : std::optional(k);
  };
}

void FormRows::narrow_to(u128 k, u64 length) {
  const u128 reach = (greatest_k - least_k) / std::max<u64>(row_length() / length, 1);
  least_k = k - std::min(reach, k - least_k);
  greatest_k = std::min(greatest_k, k + reach);
}

}  // namespace mfaktd
