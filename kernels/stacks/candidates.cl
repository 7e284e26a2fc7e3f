// A sieved stack of small patches, as the tests see it.
struct Tile {
  long step_x, step_y;
  uint4 least, greatest;
  ulong first_point;
  uint d, columns, over_columns;
  uint points;      // of a patch
  uint patch_bits;  // the stack has 2^patch_bits patches
  uint words;       // of all of them
  local const uint* bits;
  local const long2* origins;
};

uint3 candidate_at(const struct Tile* tile, uint place) {
  const uint bit = place & 0xffff, row = mul_hi(bit, tile->over_columns), column = bit - row * tile->columns;
  const long2 origin = tile->origins[place >> 16];
  const long y = origin.y + tile->step_y * row;
  return value_of(signed_words(origin.x + tile->step_x * column), signed_words(y), signed_words(y * tile->d));
}

ulong point_at(const struct Tile* tile, uint place) {
  return tile->first_point + (place >> 16) * tile->points + (place & 0xffff);
}

uint2 survivors_of(const struct Tile* tile, uint n) {
  return survivors_in_stack(tile->bits, tile->words, tile->patch_bits, n);
}
