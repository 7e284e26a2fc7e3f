// Strikes the primes with few hits in a tile or a small patch, with no walk and no table of hits. Rounding in
// a reduced basis finds the block of hits around the middle. docs/dev/mathematics.md shows that it is exact.

// The point that the phases are taken at.
struct Middle {
  long x, y;
  uint column, row;
};

// The coordinate, in units of 2^-16, of the first of so many hits in a line that is centred on 0.
int first_in_block(uint fraction, int hits) {
  return (hits % 2 != 0 ? (int)fraction >> 16 : (int)(fraction >> 16)) - (hits / 2 << 16);
}

// `sign` is -1 for the second root, whose rows are mirrored.
void strike_block(const struct Share* share, const struct Middle* middle, uint phase, int4 basis, int sign,
                  int along, int across) {
  const int s = first_in_block(phase * basis.w, along), t = first_in_block(-phase * basis.y, across);
  const int first_column = (s * basis.x + t * basis.z + (int)(middle->column << 16 | 0x8000)) >> 16;
  const int down = (s * basis.y + t * basis.w + 0x8000) >> 16;
  const int row_step = sign * share->columns;
  const uint first_bit = middle->row * share->columns + down * row_step + first_column;
#pragma unroll
  for (int j = 0; j < across; ++j) {
#pragma unroll
    for (int i = 0; i < along; ++i) {
      const uint column = first_column + i * basis.x + j * basis.z;
      // A row above the bitmap wraps to a huge bit.
      const uint bit = first_bit + i * (basis.x + basis.y * row_step) + j * (basis.z + basis.w * row_step);
      const uint word = column < share->columns ? min(bit / 32, share->spare) : share->spare;
      atomic_or(share->bits + word * share->pitch, 1u << bit % 32);
    }
  }
}

// Takes the SparsePrime records from `begin` up to `end`, which have blocks of this kind.
void strike_blocks(const struct Share* share, const struct Middle* middle, global const uint4* sparse,
                   uint begin, uint end, int kind) {
#pragma unroll 1
  for (global const uint4* each = sparse + 2 * (size_t)(begin + share->first);
       each < sparse + 2 * (size_t)end; each += 2 * share->stride) {
    const uint4 by = each[0];
    const uint of_x = phase_of(upsample(by.y, by.x), 0, middle->x, 0);
    const uint of_y = phase_of(0, upsample(by.w, by.z), 0, middle->y);
    const int4 basis = as_int4(each[1]);
    strike_block(share, middle, of_x + of_y, basis, 1, BLOCK_ALONG(kind), BLOCK_ACROSS(kind));
    strike_block(share, middle, of_x - of_y, basis, -1, BLOCK_ALONG(kind), BLOCK_ACROSS(kind));
  }
}

// `ends` is a launch's. NVIDIA's compiler can misread a kernel's argument that is passed to a function, and
// Mesa's rusticl 22 crashes on one that is indexed in a loop.
#define STRIKE_SPARSE(share, middle, sparse, ends, length)                                                   \
  const uint copied[kBlockKinds] = {ends[0], ends[1], ends[2], ends[3], ends[4], ends[5]};                   \
  _Pragma("unroll") for (int kind = 0; kind < kBlockKinds; ++kind) {                                         \
    strike_blocks(share, middle, sparse, kind == 0 ? 0 : copied[kind - 1], min(copied[kind], length), kind); \
  }
