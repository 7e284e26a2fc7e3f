// The records that the host and the kernels exchange. Compiled as OpenCL C and, by records.h, as C++.
//
// A stamp is a number that a kernel leaves for the sweep's checksum, so that the host can tell that it ran.
// Points are numbered through the batch, as search/work.h says.

#ifndef __cplusplus
typedef long slong;  // C++ has its own, because a long has 32 bits on Windows
#endif

enum { kWindowSlack = 6 };  // more than the lower part of any arithmetic adds to its top

// What every launch is told. Each method has a record for the rest, with the length of each of its buffers.
struct Launch {
  ulong window;       // in the units of the arithmetic's top part
  ulong spot_window;  // the rest is as in search/spots.h
  ulong spot_length;
  ulong spot_multiplier;
  ulong spot_addend;
  ulong exponent_bits;  // a bit for each squaring, the first squaring highest
  uint stratum_bits;
  uint squarings;
  uint start;   // the first power is 2^start
  uint serial;  // differs from launch to launch
  uint index;   // of the launch's tally
  uint tallies_length;
  uint samples_length;
  uint window_bits;  // each bit that a candidate has fewer than this halves its window
};

// Followed by a Tally for each launch.
struct Report {
  uint samples;   // more than the buffer's length if it overflowed
  uint refusals;  // work-items that found a buffer too short, and did nothing
};

// What one launch did.
struct Tally {
  uint covered;   // candidates, struck or not
  uint tested;    // survivors
  uint checksum;  // of each tile's first candidate, and of the stamps that earlier kernels left
  uint orbits;    // that the launch's first kernel has listed for its second
};

struct RawSample {
  slong high;  // the residue is high * 2^top_bit + low, up to the arithmetic's scale and multiples of q
  slong low;
  ulong point;
};
