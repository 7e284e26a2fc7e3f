// Sieves one tile of TILE_BITS candidates in local memory, with a method for each size of prime. A set bit
// is a struck candidate. Load latency bounds it, which other groups' arithmetic hides.

#define TILE_WORDS (TILE_BITS / 32)
#define OWN_WORDS (TILE_WORDS / GROUP)
#define STRIP (OWN_WORDS < 16 ? OWN_WORDS : 16)  // words that a work-item holds in registers

// A tile's view of the medium primes.
struct Phases {
  global const uint* moduli;
  global const uint* reciprocals;  // (2^32 - 1) / modulus
  global const uint* firsts;       // modulus - 1 - (first hit in the piece)
  uint offset;                     // of the tile in its piece
};

// The quotient is at most 1 short, because offset + first < 2^31.
uint hit_in_tile(uint modulus, uint reciprocal, uint first, uint offset) {
  const uint ahead = offset + first, rest = ahead - mul_hi(ahead, reciprocal) * modulus;
  return modulus - 1 - min(rest, rest - modulus);
}

uint first_hit(const struct Phases phases, uint i) {
  return hit_in_tile(phases.moduli[i], phases.reciprocals[i], phases.firsts[i], phases.offset);
}

// The word of pattern i that lines up with the tile's first: -hit / 32 modulo the period. Each table is
// its period and a tile long.
uint pattern_place(const struct Phases phases, uint i) {
  const uint period = phases.moduli[i];
  uint place = period - first_hit(phases, i);
  for (uint bit = 0; bit < 5; ++bit) place = (place + (place & 1) * period) / 2;
  for (uint before = 0; before < i; ++before) place += phases.moduli[before] + TILE_WORDS;
  return place;
}

// Takes over the large primes' marks, which it clears for the next launch, and adds the patterns.
void fill_tile(local uint* tile, global uint* marks, uint inverted, global const uint* patterns,
               local const uint* places, uint pattern_count) {
#pragma unroll 1
  for (uint first = get_local_id(0); first < TILE_WORDS; first += STRIP * GROUP) {
    uint words[STRIP];
#pragma unroll
    for (uint j = 0; j < STRIP; ++j) words[j] = marks[first + j * GROUP] ^ inverted;
#pragma unroll
    for (uint j = 0; j < STRIP; ++j) marks[first + j * GROUP] = 0;
#pragma unroll 1
    for (uint i = 0; i < pattern_count; i += 2) {
      global const uint *one = patterns + places[i] + first, *other = patterns + places[i + 1] + first;
#pragma unroll
      for (uint j = 0; j < STRIP; ++j) words[j] |= one[j * GROUP] | other[j * GROUP];
    }
#pragma unroll
    for (uint j = 0; j < STRIP; ++j) tile[first + j * GROUP] = words[j];
  }
}

void strike(local uint* tile, uint at) { atomic_or(tile + at / 32, 1u << at % 32); }

void strike_medium(local uint* tile, const struct Phases phases, const struct Launch launch) {
  const uint id = get_local_id(0);
  // Each of 32 work-items takes every 32nd multiple, so its bit stays the same and it steps by words.
  for (uint i = kPatterns + id / 32; i < launch.dense_end; i += GROUP / 32) {
    const uint prime = phases.moduli[i], at = first_hit(phases, i) + id % 32 * prime, bit = 1u << at % 32;
#pragma unroll 1
    for (uint word = at / 32; word < TILE_WORDS; word += prime) atomic_or(tile + word, bit);
  }
#pragma unroll 1
  for (uint i = launch.dense_end + id; i < launch.looping_end; i += GROUP) {
    const uint prime = phases.moduli[i];
#pragma unroll 1
    for (uint at = first_hit(phases, i); at < TILE_BITS; at += prime) strike(tile, at);
  }
#pragma unroll 2
  for (uint i = launch.looping_end / kQuad + id; i < launch.medium_end / kQuad; i += GROUP) {
    const uint4 prime = ((global const uint4*)phases.moduli)[i];
    const uint4 reciprocal = ((global const uint4*)phases.reciprocals)[i];
    const uint4 first = ((global const uint4*)phases.firsts)[i];
    const uint hits[kQuad] = {hit_in_tile(prime.x, reciprocal.x, first.x, phases.offset),
                              hit_in_tile(prime.y, reciprocal.y, first.y, phases.offset),
                              hit_in_tile(prime.z, reciprocal.z, first.z, phases.offset),
                              hit_in_tile(prime.w, reciprocal.w, first.w, phases.offset)};
#pragma unroll
    for (uint j = 0; j < kQuad; ++j) {
      if (hits[j] < TILE_BITS) strike(tile, hits[j]);
    }
  }
}
