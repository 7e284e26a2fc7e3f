#include "engine/methods/stack_grid.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace mfaktd::forms {
namespace {

struct Stretch {
  i64 begin, end;
};

// Each cell of a row covers this much of one axis, from `first` plus its number times `pitch`.
struct CellRow {
  double first, pitch, size;
  i64 count;
};

// The cells that can meet the ring, where the other coordinate is from `low` to `high`. There is a stretch on
// each side of the hole, and the two do not overlap.
std::array<Stretch, 2> cells_in_ring(const CellRow& cells, double low, double high, double outer_square) {
  const auto [least, greatest] = std::minmax({low * low, high * high});
  const double nearest = low < 0 && high > 0 ? 0 : least;
  if (nearest > outer_square) return {};
  const double outer = std::sqrt(outer_square - nearest);
  const double inner = std::sqrt(std::max(outer_square / 2 - greatest, 0.0));
  i64 done = 0;
  const auto stretch = [&](double from, double to) {
    const auto begin = static_cast<i64>(std::ceil((from - cells.size - cells.first) / cells.pitch));
    const auto end = static_cast<i64>(std::floor((to - cells.first) / cells.pitch)) + 1;
    const i64 first = std::clamp(begin, done, cells.count);
    return Stretch{first, done = std::clamp(end, first, cells.count)};
  };
  return {stretch(-outer, -inner), stretch(inner, outer)};
}

void clear_bits(u32* words, i64 begin, i64 end) {
  for (; begin < end; begin = (begin | 31) + 1)
    words[begin / 32] &= ~((end - begin < 32 ? (1U << (end - begin)) - 1 : ~0U) << begin % 32);
}

}  // namespace

// The coefficients round down, so that no phase wraps from the last cell to the first.
void StackGrid::start_ring(Point extent, u32 cells) {
  ring = {.row_by_y = ~u64{0} / extent.y,
          .sheet_by_x = ~u64{0} / extent.x,
          .modulus = cells,
          .sheet_words = cells * words};
  ring_words.assign(size_t{cells} * ring.sheet_words, ~0U);
}

// The middle point lies in a rectangle of one step each way. Lengths are in columns. The margin covers the
// phases' error of under 2^-17, and the doubles' roundings.
StackGrid::StackGrid(const Patches& patches)
    : points(patches.points()),
      step(patches.step()),
      corner{-i64{patches.columns() / 2}, -i64{patches.rows() / 2}},
      size{patches.columns(), patches.rows()},
      y_unit(1) {
  constexpr double kMargin = 0x1p-12;
  const u32 cells = points < 1000 ? 64 : points < 6000 ? 32 : 16;
  start_ring(step, cells);
  const auto column_width = static_cast<double>(step.x);
  const double row_height = static_cast<double>(step.y) * std::sqrt(patches.d()) / column_width;
  const double outer_square = std::ldexp(1, patches.bits()) / column_width / column_width;
  const double cell_size = 1.0 / cells + 2 * kMargin;
  const auto start_of = [&](u32 cell, i64 steps) {
    return static_cast<double>(cell) / cells - kMargin + static_cast<double>(steps);
  };
  std::vector<u32> ever_live(words);
  for (u32 cell = 0; cell < cells * cells; ++cell) {
    u32* const struck = &ring_words[size_t{cell} * words];
    const CellRow columns{start_of(cell / cells, corner.x), 1, cell_size, size.x};
    for (i64 row = 0; row < size.y; ++row) {
      const double y = start_of(cell % cells, corner.y + row);
      for (const auto [begin, end] :
           cells_in_ring(columns, y * row_height, (y + cell_size) * row_height, outer_square))
        clear_bits(struck, row * size.x + begin, row * size.x + end);
    }
    for (u32 i = 0; i < words; ++i) ever_live[i] |= ~struck[i];
  }
  for (u32 bit = 0; bit < points; ++bit) {
    if ((ever_live[bit / 32] >> bit % 32 & 1) == 0) continue;
    live.push_back({static_cast<std::uint16_t>(bit), static_cast<std::uint16_t>(bit % size.x),
                    static_cast<std::uint16_t>(bit / size.x), 1});
  }
}

// The origin lies in the rectangle around its triangle. Lengths are in units of p. The margin covers the
// phases' error of under 2^-14, and the doubles' roundings.
StackGrid::StackGrid(const Orbits& orbits) : points(orbits.points()), y_unit(orbits.is_cubic() ? 3 : 8) {
  constexpr double kMargin = 0x1p-12;
  constexpr double kTableBits = 4e6;  // half of the table is ever read
  const auto p = static_cast<i64>(orbits.number().exponent);
  const Point extent = orbits.squared_up(orbits.corners().back());
  const auto cells = static_cast<u32>(std::min(std::sqrt(kTableBits / static_cast<double>(points)), 128.0));
  step = {p, p};
  start_ring({extent.x * p, extent.y * p}, cells);

  const auto offsets = orbits.offsets();
  i64 reach = 0;
  for (const Orbits::Offset& each : *offsets)
    reach = std::max({reach, std::abs(orbits.squared_up(each.steps).x), std::abs(each.steps.y)});
  corner = {-reach, -reach};
  size = {2 * reach + 1, 2 * reach + 1};
  const double x_length = orbits.is_cubic() ? 0.5 : 1;
  const double y_length = orbits.is_cubic() ? std::numbers::sqrt3 / 2 : 1;
  const double width = x_length * static_cast<double>(extent.x) / cells;
  const double height = y_length * static_cast<double>(extent.y) / cells;
  const double outer_square = orbits.outer_square();
  // A bit is flipped in the rows where it changes, and each row then takes in the flips of the one before.
  std::vector<u32> flips(ring_words.size());
  for (u32 bit = 0; bit < points; ++bit) {
    const Point at = orbits.squared_up((*offsets)[bit].steps);
    live.push_back({static_cast<std::uint16_t>(bit), static_cast<std::uint16_t>(at.x + reach),
                    static_cast<std::uint16_t>(at.y + reach), (*offsets)[bit].share});
    const CellRow rows{y_length * static_cast<double>(at.y) - kMargin, height, height + 2 * kMargin, cells};
    for (u32 sheet = 0; sheet < cells; ++sheet) {
      const double x = x_length * static_cast<double>(at.x) + sheet * width;
      for (const auto [begin, end] : cells_in_ring(rows, x - kMargin, x + width + kMargin, outer_square)) {
        for (const i64 row : {begin, end}) {
          if (row < cells) flips[(size_t{sheet} * cells + row) * words + bit / 32] ^= 1U << bit % 32;
        }
      }
    }
  }
  for (size_t sheet = 0; sheet < flips.size(); sheet += ring.sheet_words) {
    for (size_t i = sheet + words; i < sheet + ring.sheet_words; ++i) flips[i] ^= flips[i - words];
  }
  std::ranges::transform(flips, ring_words.begin(), std::bit_not());
}

}  // namespace mfaktd::forms
