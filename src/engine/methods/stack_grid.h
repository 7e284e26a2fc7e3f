// The bitmap of a small patch or of an orbit: where its bits lie, and the table that strikes those outside
// the ring. docs/dev/mathematics.md derives the tables' margins.
#pragma once

#include <vector>

#include "engine/methods/records.h"
#include "search/orbits.h"
#include "search/patches.h"

namespace mfaktd::forms {

// In whole vectors of four.
inline u32 stack_words(u64 points) { return static_cast<u32>(divide_up<u64>(points, 128) * 4); }

// Phases are taken at one point: a patch's middle point, or an orbit's origin, squared up. Each bit lies a
// whole number of steps from there.
struct StackGrid {
  struct Bit {
    std::uint16_t index;
    std::uint16_t column;  // counted from the corner
    std::uint16_t row;
    float share;  // of the bitmaps in which it lies in the ring, roughly
  };

  // Both need fewer than 2^16 points.
  explicit StackGrid(const Patches& patches);
  explicit StackGrid(const Orbits& orbits);

  u64 points;
  u32 words = stack_words(points);
  Point step;
  Point corner;           // in steps
  Point size;             // in steps
  i64 y_unit;             // the form's y is the grid's over this
  std::vector<Bit> live;  // those that can be in the ring, by falling share
  Pattern ring{};
  std::vector<u32> ring_words;  // they strike the last word's padding too

 private:
  // Cuts a rectangle, which holds the point of the phases, into so many cells each way.
  void start_ring(Point extent, u32 cells);
};

}  // namespace mfaktd::forms
