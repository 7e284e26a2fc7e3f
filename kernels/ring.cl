// A form's sieve lets in some points from outside the ring, for which the arithmetic may not be valid.
bool is_wanted(const struct Tile* tile, uint place) {
  const uint3 q = candidate_at(tile, place);
  return is_at_most(tile->least.xyz, q) && is_at_most(q, tile->greatest.xyz);
}
