// The tables of the forms' sieve. Compiled as OpenCL C and, by engine/methods/records.h, as C++.
//
// A phase is a fraction that is linear in a tile's first point: by_x * x + by_y * y, modulo 2^64.

enum {
  kFormPatterns = 13,    // tables of whole words that strike the primes below 100
  kColumnBits = 10,      // a place in a tile is row << kColumnBits | column
  kWalkBits = 22,        // a walk stays within 2^kWalkBits bits,
  kWalkLead = 3 << 19,   // of which so many lie before the tile
  kWalkGroup = 32,       // so many walks in a row have the same number of steps
  kPieceBits = 16,       // see PieceWeights
  kListKinds = 4,        // lists hold 8, 4, 2 or 1 hits
  kBlockKinds = 6,       // see SparsePrime
  kOriginItems = 32,     // the work-items that find origins; each makes one inversion for all its patches
  kOriginsAGroup = 256,  // in a table of them
  kLeastStack = 4,       // patches in a stack
  kStackExtraWords = 5,  // of local memory for each patch: a spare word and its origin
};

// A table of struck bits whose rows are `pitch` words long, like a tile's. A prime with no root has a sheet
// of such rows for each x modulo the prime; other tables have one sheet. A tile takes the words from
// start + row * pitch + sheet * sheet_words on. For a stack, each row is a whole patch.
struct Pattern {
  ulong row_by_x;  // the phase of the row, as a fraction of the modulus
  ulong row_by_y;
  ulong sheet_by_x;
  uint modulus;
  uint rounding;  // 2^31 / modulus
  uint start;
  uint sheet_words;
};

// A word of a tile that holds candidates of some patch.
struct LiveWord {
  uint word;
  uint place;  // of its first bit
};

// The hits of one root of one prime in a strip of a tile. They are a lattice with the basis (-a, b0) and
// (c, b1), where a, c < width <= a + c.
struct Walk {
  ulong by_x;  // with `phase`: how far right of `at` the next hit in its row is, as a fraction of the prime
  ulong by_y;
  uint phase;    // in units of 2^-32
  uint columns;  // a | c << 10 | width << 20
  uint rows;     // b0 | b1 << 12 | (pairs of steps) << 24
  uint at;       // the bit a columns into the strip and b0 + b1 rows before it, modulo 2^32
};

// A phase of a small patch, in units of 2^-32: the sum of these times the three pieces of the x or the y of
// the patch's middle point. A piece is signed, and has kPieceBits bits.
struct PieceWeights {
  uint low, middle, high;
};

// Lists of the hits of a prime's two roots in a small patch. The first root's phase is that of x plus that
// of y, and the second's that of x less that of y. Each root has prime + 1 lists, of which the last repeats
// the first. A hit has 16 bits, and is a bit of the patch or of the spare word after it.
struct ListedPrime {
  struct PieceWeights by_x;
  uint prime;
  struct PieceWeights by_y;
  uint first_list;  // in units of the lists' length
};

// A prime with few hits. The first root's phase is that of x plus that of y, and the second's that of x less
// that of y. The first root's hits are a lattice with this basis, and the second's its mirror image.
struct SparsePrime {
  ulong by_x;
  ulong by_y;
  int one_column, one_row, other_column, other_row;
};

// The hits in each of the kBlockKinds: so many along the first vector, in so many lines across it. Each kind
// is a hexadecimal digit, the first the lowest.
#define BLOCK_ALONG(kind) ((0x432321 >> 4 * (kind)) % 16)
#define BLOCK_ACROSS(kind) ((0x322111 >> 4 * (kind)) % 16)

// What is sieved in the tiles at one position in the patches.
struct Cell {
  uint first_word;
  uint words;
  uint first_walk;
  uint walks;
};

// What gives a patch's origin from its number. R is 2^32 if p is below that, else 2^64.
struct Conic {
  ulong p;
  ulong over_p;    // modulo 2^64
  ulong one;       // R modulo p
  ulong scaled_d;  // D R^3 modulo p
  ulong infinity;  // the number of the point (-1, 0)
  slong corner_x;
  slong corner_y;
  uint coset_bits;  // 1 if the form has two cosets, 0 if one
  uint cosets;      // a byte for the x and then for the y of each
  uint x_modulus;
};

// What every launch on a form is told of its patches and its tables.
struct FormLaunch {
  slong step_x;
  slong step_y;
  ulong least_low;  // the candidates' range
  ulong greatest_low;
  uint least_high;
  uint greatest_high;
  uint d;        // the form is x^2 + D y^2
  uint columns;  // of a patch
  uint sparse_ends[kBlockKinds];
  uint sparse_length;
  uint patterns_length;
  uint pattern_words_length;
  uint conics_length;
};
