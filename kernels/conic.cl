// Arithmetic modulo the exponent, for the points of a form's conic.

// a * b / R modulo p, for a, b < p. R is 2^32 where p fits a word, which takes a third of the time, else
// 2^64.
ulong multiply_modulo(ulong a, ulong b, ulong p, ulong over_p) {
  if (p >> 32 == 0) {
    const uint2 product = words_of(multiply_wide(a, b));
    const uint excess = mul_hi(product.x * (uint)over_p, (uint)p);
    return product.y - excess + (product.y < excess ? (uint)p : 0);
  }
  const ulong high = mul_hi(a, b), excess = mul_hi(a * b * over_p, p);
  return high - excess + (high < excess ? p : 0);
}

ulong reduce_once(ulong n, ulong p) { return n < p ? n : n - p; }

// R^2 / n, by Fermat's theorem.
ulong invert_modulo(ulong n, ulong p, ulong over_p) {
  ulong inverse = n;
#pragma unroll 1
  for (int bit = 62 - (int)clz(p - 2); bit >= 0; --bit) {
    inverse = multiply_modulo(inverse, inverse, p, over_p);
    if ((p - 2) >> bit & 1) inverse = multiply_modulo(inverse, n, p, over_p);
  }
  return inverse;
}
