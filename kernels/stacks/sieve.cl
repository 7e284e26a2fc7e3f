// Sieves a stack of small patches, or of orbits, in local memory. Word w of patch i is bits[w * patches + i],
// and a work-item keeps to one patch. So neighbours read the same record of a prime, take as many steps, and
// use different banks. docs/dev/mathematics.md shows that every rounding here is safe. Build options:
// STACK_WORDS, and FEW_PATCHES, which must be 1 if a stack has fewer than eight.

bool stack_fits(const struct Launch launch, const struct FormLaunch form, const struct StackLaunch stack) {
  const uint patches = 1u << stack.patch_bits;
  return (FEW_PATCHES || patches >= 8) && patches <= GROUP && stack.words < 2048 &&
         stack.words + kStackExtraWords <= STACK_WORDS / patches && stack.patterns <= LIST_LENGTH / patches &&
         stack.patterns <= form.patterns_length && stack.words <= form.pattern_words_length &&
         max(max(stack.eights_end, stack.fours_end), max(stack.twos_end, stack.ones_end)) <=
             stack.listed_length &&
         (stack.ones_end == 0 || stack.hits_length >= 8) && launch.index < launch.tallies_length;
}

// Finds each pattern's row for the point, in units of four words. `length` is that of the patterns' words.
void place_patterns(const struct Share* share, global const struct Pattern* patterns, uint count, uint length,
                    long x, long y, local uint* places, global struct Report* report) {
  for (uint i = share->first; i < count; i += share->stride) {
    const uint place = pattern_place(patterns[i], x, y, share->spare);
    const bool fits = place <= length - share->spare;
    if (!fits) atomic_inc(&report->refusals);
    places[i * share->pitch] = fits ? place / 4 : 0;
  }
}

// ORs the rows of the patterns, and strikes all but the bits from `begin` up to `end`.
void fill_patch(const struct Share* share, global const uint4* patterns, local const uint* places, uint count,
                uint begin, uint end, bool is_whole) {
  const uint words = share->spare;
  for (uint four = share->first; four < words / 4; four += share->stride) {
    local const uint* place = places;  // an index would take NVIDIA's cards three instructions more
    uint4 struck = 0;
#pragma unroll 4
    for (uint i = 0; i < count; ++i, place += share->pitch) struck |= patterns[*place + four];
    local uint* const to = share->bits + 4 * four * share->pitch;
    to[0] = struck.x, to[share->pitch] = struck.y;
    to[2 * share->pitch] = struck.z, to[3 * share->pitch] = struck.w;
    if (is_whole) continue;
#pragma unroll 1
    for (uint word = 4 * four; word < 4 * four + 4; ++word)
      share->bits[word * share->pitch] |= ~bits_from_bit(begin, 32 * word) | bits_from_bit(end, 32 * word);
  }
}

// See PieceWeights. Needs 0 <= n < 2^46.
uint3 pieces_of(long n) {
  const uint2 raised = words_of(n + 0x80008000l);
  return (uint3)((raised.x & 0xffff) - 0x8000, (raised.x >> 16) - 0x8000, raised.y);
}

uint weigh(uint4 weights, uint3 pieces) {
  return weights.x * pieces.x + weights.y * pieces.y + weights.z * pieces.z;
}

// The mask keeps any hit within the stack's memory.
void strike_hit(const struct Share* share, uint hit, uint mask) {
  const uint byte = FEW_PATCHES ? (hit & mask) * share->pitch / 8 : (hit & mask) * (share->pitch / 8);
  atomic_or((local uint*)((local char*)share->bits + byte), 1u << hit % 32);
}

void strike_two(const struct Share* share, uint hits, uint mask) {
  strike_hit(share, hits, mask), strike_hit(share, hits >> 16, mask);
}

void strike_four(const struct Share* share, uint2 hits, uint mask) {
  strike_two(share, hits.x, mask), strike_two(share, hits.y, mask);
}

void strike_eight(const struct Share* share, uint4 hits, uint mask) {
  strike_four(share, hits.xy, mask), strike_four(share, hits.zw, mask);
}

// Defines a function that strikes the lists of the ListedPrime records from `begin` up to `end`. `length` is
// that of the buffer of hits, in lists. A 64-bit index cannot wrap, so both loads of a record can share one
// address.
#define DEFINE_STRIKE_LISTS(name, List, strike_list)                                                         \
  void name(const struct Share* share, global const uint4* listed, uint begin, uint end,                     \
            global const List* lists, uint length, uint3 x, uint3 y, uint mask) {                            \
    _Pragma("unroll 2") for (uint i = begin + share->first; i < end; i += share->stride) {                   \
      const uint4 by_x = listed[2 * (ulong)i], by_y = listed[2 * (ulong)i + 1];                              \
      const uint of_x = weigh(by_x, x), of_y = weigh(by_y, y);                                               \
      const ulong start = upsample(by_y.w, 1u << 31);                                                        \
      const List one = lists[min(multiply_add_high(of_x + of_y, by_x.w, start), length - 1)];                \
      const List other = lists[min(multiply_add_high(of_x - of_y, by_x.w, start) + by_x.w + 1, length - 1)]; \
      strike_list(share, one, mask), strike_list(share, other, mask);                                        \
    }                                                                                                        \
  }

DEFINE_STRIKE_LISTS(strike_lists_of_eight, uint4, strike_eight)
DEFINE_STRIKE_LISTS(strike_lists_of_four, uint2, strike_four)
DEFINE_STRIKE_LISTS(strike_lists_of_two, uint, strike_two)
DEFINE_STRIKE_LISTS(strike_lists_of_one, ushort, strike_hit)

// `ends` are those of the records with eight, four, two and one hits.
__attribute__((always_inline)) void strike_lists(const struct Share* share, global const uint4* listed,
                                                 uint4 ends, global const uint4* hits, uint hits_length,
                                                 long x, long y) {
  const uint3 x_pieces = pieces_of(x), y_pieces = pieces_of(y);
  const uint mask = min((32u * STACK_WORDS >> (31 - clz(share->pitch))) - 32, 0xffe0u);
  strike_lists_of_eight(share, listed, 0, ends.x, hits, hits_length / 8, x_pieces, y_pieces, mask);
  strike_lists_of_four(share, listed, ends.x, ends.y, (global const uint2*)hits, hits_length / 4, x_pieces,
                       y_pieces, mask);
  strike_lists_of_two(share, listed, ends.y, ends.z, (global const uint*)hits, hits_length / 2, x_pieces,
                      y_pieces, mask);
  strike_lists_of_one(share, listed, ends.z, ends.w, (global const ushort*)hits, hits_length, x_pieces,
                      y_pieces, mask);
}

// The n-th of a sieved stack's words, and the place of its first bit. A place is patch << 16 | bit.
uint2 survivors_in_stack(local const uint* bits, uint words, uint patch_bits, uint n) {
  const uint word = n >> patch_bits, patch = n - (word << patch_bits);
  return (uint2)(n < words ? ~bits[n] : 0, patch << 16 | 32 * word);
}
