// What a form's two sweeps compute from a point (x, y): its phases, and its value x^2 + D y^2.

uint phase_of(ulong by_x, ulong by_y, long x, long y) {
  return words_of(by_x * (ulong)x + by_y * (ulong)y).y;
}

uint pattern_place(const struct Pattern pattern, long x, long y, uint pitch) {
  const uint row =
      mul_hi(phase_of(pattern.row_by_x, pattern.row_by_y, x, y) + pattern.rounding, pattern.modulus);
  const uint sheet = mul_hi(phase_of(pattern.sheet_by_x, 0, x, y) + pattern.rounding, pattern.modulus);
  return pattern.start + row * pitch + sheet * pattern.sheet_words;
}

// The bits of a word from this one on.
uint bits_from_bit(uint bit, uint word_start) {
  const uint skipped = max((int)(bit - word_start), 0);
#ifdef USE_PTX
  uint bits;
  __asm("shl.b32 %0, -1, %1;" : "=r"(bits) : "r"(skipped));
  return bits;
#else
  return skipped < 32 ? 0xffffffffu << skipped : 0;
#endif
}

// n = high * 2^32 + low, with both parts signed.
int2 signed_words(long n) {
  const uint2 words = words_of(n + 0x80000000l);
  return (int2)((int)(words.x ^ 0x80000000u), (int)words.y);
}

// x * x + y * (D y), modulo 2^96, of signed words. x or y is odd, so the low products cannot both be 2^62,
// and their sum fits. A polynomial in the column and the row is 1 to 3% slower on an H100.
uint3 value_of(int2 x, int2 y, int2 d_y) {
  const long low = (long)x.x * x.x + (long)y.x * d_y.x;
  const long middle = (low >> 32) + (long)x.x * (2 * x.y) + (long)y.x * d_y.y + (long)y.y * d_y.x;
  return (uint3)((uint)low, (uint)middle, words_of(middle).y + (uint)x.y * x.y + (uint)y.y * d_y.y);
}

// Intel's compiler 22.43 can lose a struct that holds a uint3.
uint4 three_words(ulong low, uint high) { return (uint4)((uint)low, (uint)(low >> 32), high, 0); }

bool is_at_most(uint3 one, uint3 other) {
  return one.z != other.z ? one.z < other.z : upsample(one.y, one.x) <= upsample(other.y, other.x);
}
