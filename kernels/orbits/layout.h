// What a launch on a form's orbits needs besides a stack's. search/orbits.h has the terms.

enum {
  kOffsetBias = 1024,   // is added to each half of a packed offset
  kListingGroup = 32,   // work-items in a group that lists orbits; every usable device grants so many
  kListingBytes = 128,  // of local memory for each; it takes a row for each number that fits there
};

// R is 2^32 if p is below that, else 2^64.
struct OrbitLaunch {
  ulong p;
  ulong over_p;    // modulo 2^64
  ulong one;       // R modulo p
  ulong r_square;  // R^2 modulo p
  ulong scale;     // of X and Y, over the period
  ulong first_row;
  ulong first_point;  // its number in the batch
  uint rows;
  uint is_cubic;
  uint period;
  uint orbits_length;
  uint offsets_length;
  uint padding;
};
