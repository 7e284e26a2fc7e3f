// Sieves one tile of one patch in local memory: the points (x + step_x * column, y + step_y * row).
// docs/dev/mathematics.md shows that every rounding here is safe.

struct Tile {
  long x, y;
  long step_x, step_y;
  long d_y, step_d_y;     // D times y and step_y
  uint4 least, greatest;  // three words each
  ulong first_point;
  uint columns;  // of the patch
  local const uint* bits;
  global const struct LiveWord* live;
  uint words;  // the length of `live`
};

// The first and the end column of the row's candidates, left of the ring's hole and then right of it. The
// launch's radii have a margin that covers the floats' errors.
uint4 columns_in_ring(const struct Tile* tile, uint row, const struct TileLaunch launch) {
  const float middle = (float)-tile->x * launch.x_scale,
              y = (float)(tile->y + tile->step_y * row) * launch.y_scale;
  const float outer = sqrt(fmax(launch.outer_square - y * y, 0.0f));
  const float inner = sqrt(fmax(launch.inner_square - y * y, 0.0f));
  const float4 edges = (float4)(ceil(middle - outer), floor(middle - inner) + 1, ceil(middle + inner),
                                floor(middle + outer) + 1);
  return convert_uint4(clamp(edges, 0.0f, (float)launch.width));
}

// Strikes what lies outside the ring, and the patterns. `ring` has two words for each row.
void fill_tile(local uint* bits, const struct Tile* tile, local const uint* ring, global const uint* patterns,
               local const uint* places, const struct TileLaunch launch) {
  const uint last_word = launch.width / 32 * launch.height - 1;
#pragma unroll 1
  for (uint n = get_local_id(0); n < tile->words; n += GROUP) {
    const struct LiveWord live = tile->live[n];
    const uint word = min(live.word, last_word), row = min(live.place >> kColumnBits, launch.height - 1);
    const uint column = live.place % (1 << kColumnBits), left = ring[2 * row], right = ring[2 * row + 1];
    uint struck = ~((bits_from_bit(left & 0xffff, column) & ~bits_from_bit(left >> 16, column)) |
                    (bits_from_bit(right & 0xffff, column) & ~bits_from_bit(right >> 16, column)));
#pragma unroll
    for (uint i = 0; i < kFormPatterns; ++i)
      struck |= *(global const uint*)((global const char*)patterns + (4 * places[i] + 4 * word));
    bits[word] = struck;
  }
}

// Packs a strip's column and a tile's bit into one word, so that one addition moves both.
uint packed(int column, uint at) { return ((uint)column << kWalkBits) + at; }

// NVIDIA's compiler would select each addend first, which takes an instruction more.
uint step_from(uint place, int left_from, int right_below, uint leftward, uint rightward) {
#ifdef USE_PTX
  __asm(
      "{ .reg .pred left, right; setp.ge.s32 left, %0, %1; setp.lt.s32 right, %0, %2;"
      "@left add.s32 %0, %0, %3; @right add.s32 %0, %0, %4; }"
      : "+r"(place)
      : "r"(left_from), "r"(right_below), "r"(leftward), "r"(rightward));
  return place;
#else
  return place + ((int)place >= left_from ? leftward : 0) + ((int)place < right_below ? rightward : 0);
#endif
}

// Franke and Kleinjung's walk, a hit a step. It starts from the hit in the basis's parallelogram at `at`,
// whose coordinates in that basis are the fractions s and t, in units of 2^-20. Columns count from -511, so
// that a place may be negative and still compare rightly.
void walk(local uint* bits, const struct Tile* tile, uint4 phases, uint4 basis, uint tile_width, uint spare) {
  const uint phase =
      phase_of(upsample(phases.y, phases.x), upsample(phases.w, phases.z), tile->x, tile->y) + basis.x;
  const int a = basis.y & 1023, c = basis.y >> 10 & 1023, width = basis.y >> 20;
  const uint b0 = basis.z & 4095, b1 = basis.z >> 12 & 4095;
  const uint s = -b1 * phase >> 12, t = b0 * phase >> 12;
  const int across = (int)(c * t - a * s + (1 << 19)) >> 20;
  const uint down = (b0 * s + b1 * t + (1 << 19)) >> 20;
  const uint leftward = b0 * tile_width - packed(a, a), rightward = b1 * tile_width + packed(c, c);
  const int left_from = packed(width - c - 511, -kWalkLead), right_below = packed(a - 511, -kWalkLead);
  uint place = packed(a + across - 511, basis.w + down * tile_width + across);
  if (a + across >= width) place -= rightward;
#pragma unroll 1
  for (uint pairs = basis.z >> 24; pairs != 0; --pairs) {
#pragma unroll
    for (int step = 0; step < 2; ++step) {
      place = step_from(place, left_from, right_below, leftward, rightward);
      // The shift comes last, so that NVIDIA's assembler can join it to the addition of the tile's address.
      const uint byte = min(place % (1 << kWalkBits) / 32 * 32, 32 * spare) / 8;
      atomic_or((local uint*)((local char*)bits + byte), 1u << place % 32);
    }
  }
}

uint3 candidate_at(const struct Tile* tile, uint place) {
  const uint column = place % (1 << kColumnBits), row = place >> kColumnBits;
  const int2 x = signed_words(tile->x + tile->step_x * column);
  const int2 y = signed_words(tile->y + tile->step_y * row);
  return value_of(x, y, signed_words(tile->d_y + tile->step_d_y * row));
}

ulong point_at(const struct Tile* tile, uint place) {
  return tile->first_point + (ulong)(place >> kColumnBits) * tile->columns + place % (1 << kColumnBits);
}

uint2 survivors_of(const struct Tile* tile, uint n) {
  if (n >= tile->words) return (uint2)(0, 0);
  const struct LiveWord live = tile->live[n];
  return (uint2)(~tile->bits[min(live.word, TILE_WORDS - 1u)], live.place);
}
