// The sieve for the small patches or the orbits of one form in one bit level. Its tables serve all of them,
// and both engines.
//
// Each is a short bitmap. What a root strikes there depends only on its phase, so tables take the place of
// walks. docs/dev/mathematics.md shows that only multiples and points outside the ring are struck.
#pragma once

#include <array>
#include <vector>

#include "engine/methods/sparse_primes.h"
#include "engine/methods/stack_grid.h"

namespace mfaktd::forms {

// The most points of a patch that may be sieved in a stack.
constexpr u32 kMostStackPoints = 65000;

// The hits in each list of this kind.
constexpr u32 list_length(size_t kind) { return 8U >> kind; }

struct StackBudget {
  u32 pattern_limit = 0;    // the primes below this are struck by tables of whole patches; at most 4096
  u32 list_bytes = 0;       // the lists end before the first prime that would pass this
  double least_worth = 0;   // the least share of a prime's lists in which a place must hold a candidate
  bool has_sparse = false;  // whether the primes with few hits are sparse, or have lists; orbits have lists

  friend bool operator==(const StackBudget&, const StackBudget&) = default;
};

struct StackTables {
  // Needs at most kMostStackPoints, and a limit of at most greatest_limit() that is below every candidate.
  StackTables(const Patches& patches, const StackBudget& budget, u32 its_limit);
  StackTables(const Orbits& orbits, const StackBudget& budget, u32 its_limit);

  // A greater prime's phase, made from pieces, could err by half a column.
  static constexpr u32 kGreatestListed = 1 << 14;
  static constexpr size_t kSpareWords = 16;  // follow the patterns, for a vector that reads past their end

  u32 words = 0;  // of a patch or an orbit
  u32 limit;
  std::vector<Pattern> patterns;  // the first strikes what lies outside the ring, and the last word's padding
  std::vector<u32> pattern_words;
  std::array<std::vector<ListedPrime>, kListKinds> listed;  // a prime with many hits has several entries
  std::vector<std::uint16_t> hits;
  SparseTables sparse;
};

// The pieces of the x or the y of the point that phases are taken at, which is from 0 to 2^46.
struct Pieces {
  explicit Pieces(i64 n = 0) {
    constexpr i64 kHalf = 1 << (kPieceBits - 1);
    const i64 raised = n + kHalf + (kHalf << kPieceBits);
    low = static_cast<u32>((raised & (2 * kHalf - 1)) - kHalf);
    middle = static_cast<u32>((raised >> kPieceBits & (2 * kHalf - 1)) - kHalf);
    high = static_cast<u32>(raised >> 2 * kPieceBits);
  }

  u32 low, middle, high;  // modulo 2^32
};

}  // namespace mfaktd::forms
