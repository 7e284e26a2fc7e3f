// A sieved stack of orbits, as the tests see it.
struct Tile {
  ulong p, first_point;
  long cross;  // all ones if the norm has the term xy
  uint4 least, greatest;
  uint points;      // of an orbit
  uint patch_bits;  // the stack has 2^patch_bits orbits
  uint words;       // of all of them
  local const uint* bits;
  local const long2* corners;  // each origin, less kOffsetBias steps each way
  global const uint4* orbits;
  global const uint* offsets;
};

uint3 candidate_at(const struct Tile* tile, uint place) {
  const uint offset = tile->offsets[place & 0xffff];
  const long2 corner = tile->corners[place >> 16];
  const long x = corner.x + tile->p * (offset & 0xffff), y = corner.y + tile->p * (offset >> 16);
  return value_of(signed_words(x), signed_words(y), signed_words(y + (x & tile->cross)));
}

ulong point_at(const struct Tile* tile, uint place) {
  return tile->first_point + tile->orbits[place >> 16].w * tile->points + (place & 0xffff);
}

uint2 survivors_of(const struct Tile* tile, uint n) {
  return survivors_in_stack(tile->bits, tile->words, tile->patch_bits, n);
}
