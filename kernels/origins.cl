// The origins of a form's patches, as search/patches.cpp numbers them. The conic's point t is
// (2 / n - 1, 2t / n) modulo p, where n = 1 + D t^2.

// How many times p must be added to n to make it `wanted` modulo a divisor of 24. There p = 1 / p.
uint steps_to_coset(ulong n, ulong p, uint wanted, uint modulus) {
  return (wanted + 23 * (uint)(n % 24)) * (uint)(p % 24) % modulus;
}

// The patches are numbered from `first`. Those past the conic's last point get origins too, which mean
// nothing.
void find_origins(local long2* origins, ulong first, uint patches, global const struct Conic* conic) {
  const uint id = get_local_id(0);
  if (id >= min(patches, (uint)kOriginItems)) return;
  const ulong p = conic->p, over_p = conic->over_p;

  // Montgomery's trick. Each origin holds for now its n, and the product of this item's earlier ones, times
  // R.
  ulong product = conic->one;
  uint patch = id;
#pragma unroll 1
  for (; patch < patches; patch += kOriginItems) {
    const ulong t = (first + patch) >> conic->coset_bits;
    const ulong d_square = multiply_modulo(multiply_modulo(t, t, p, over_p), conic->scaled_d, p, over_p);
    ulong n = reduce_once(conic->one + d_square, p);
    if (n == 0) n = conic->one;  // a pole, of which the second lies past the conic's last point
    origins[patch] = (long2)(n, product);
    product = multiply_modulo(product, n, p, over_p);
  }
  ulong inverse = invert_modulo(product, p, over_p);
#pragma unroll 1
  while (patch != id) {
    patch -= kOriginItems;
    const ulong t = (first + patch) >> conic->coset_bits;
    const long2 kept = origins[patch];
    const ulong over_n = t == conic->infinity ? 0 : multiply_modulo(inverse, kept.y, p, over_p);
    inverse = multiply_modulo(inverse, kept.x, p, over_p);
    const ulong x = reduce_once(multiply_modulo(over_n, 2, p, over_p) + p - 1, p);
    const ulong y = reduce_once(2 * multiply_modulo(over_n, t, p, over_p), p);
    const uint coset = conic->cosets >> ((uint)(first + patch) & conic->coset_bits) * 16;
    origins[patch] = (long2)(conic->corner_x + x + p * steps_to_coset(x, p, coset & 255, conic->x_modulus),
                             conic->corner_y + y + p * ((y ^ coset >> 8) & 1));
  }
}
