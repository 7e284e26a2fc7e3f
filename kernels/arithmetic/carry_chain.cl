// Montgomery arithmetic on three full words, for processors whose multiply-add takes and gives a carry, as
// NVIDIA's does. Its speed is limited by wide multiplies: it needs no masks, and no shifts between columns.
//
// Column k is a 64-bit sum of weight 2^32k. Its overflow has the weight of column k + 2, and enters there
// with another product. Neighbouring columns are added only at the end. docs/dev/mathematics.md derives these
// bounds:
//   DIGITS 3           x = (x^2 + mq) / 2^96        2^48 < q < 2^92   x < 2q
//   DIGITS 2           x = (x^2 + mq) / 2^64 - Tq   2^48 < q < 2^79   x < 2.7q   T is estimated in floats
//   DIGITS 2, LEAN 1   the same                     2^58 < q < 2^77   x < 3.3q, or 7q after three doublings
// LEAN spends the two spare bits. It folds the lowest word instead of finding a digit for it, and a squaring
// may take over the doubling of the one before it.
//
// The top word stays an integer. Floats would save 3 of 13 wide multiplies, but their conversions cost more.

#pragma OPENCL FP_CONTRACT OFF

#define MERGES_DOUBLINGS LEAN
#define REWINDS 1

// It has no padding, which NVIDIA's compiler can copy through memory a byte at a time.
typedef struct {
  uint4 x, q, minus_q;  // three words each, held as in form_tile.cl's Tile
  uint4 fold;           // 1 / 2^32 modulo q
  uint inverse;
  float q_float;  // q / 2^32
  uint top_from;  // 8q has at most 24 bits above bit 32 + this
  float scale;    // such bits of x, squared, times this / 2^149, are just under x^2 / 2^64 q
} State;

// *low += a * b, and *high += c * d and the overflow of *low.
void multiply_add_chain(uint a, uint b, ulong* low, uint c, uint d, ulong* high) {
#ifdef USE_PTX
  __asm(
      "{ .reg .u32 w<4>; mov.b64 {w0, w1}, %0; mov.b64 {w2, w3}, %1;"
      "mad.lo.cc.u32 w0, %2, %3, w0; madc.hi.cc.u32 w1, %2, %3, w1;"
      "madc.lo.cc.u32 w2, %4, %5, w2; madc.hi.u32 w3, %4, %5, w3;"
      "mov.b64 %0, {w0, w1}; mov.b64 %1, {w2, w3}; }"
      : "+l"(*low), "+l"(*high)
      : "r"(a), "r"(b), "r"(c), "r"(d));
#else
  uint overflow = 0;
  *low = multiply_add_carry(a, b, *low, &overflow);
  *high += (ulong)c * d + overflow;
#endif
}

// Adds a to the low word of *low, and c * d and that word's overflow to *high.
void add_chain(uint a, ulong* low, uint c, uint d, ulong* high) {
#ifdef USE_PTX
  __asm(
      "{ .reg .u32 w<4>; mov.b64 {w0, w1}, %0; mov.b64 {w2, w3}, %1; add.cc.u32 w0, w0, %2;"
      "madc.lo.cc.u32 w2, %3, %4, w2; madc.hi.u32 w3, %3, %4, w3;"
      "mov.b64 %0, {w0, w1}; mov.b64 %1, {w2, w3}; }"
      : "+l"(*low), "+l"(*high)
      : "r"(a), "r"(c), "r"(d));
#else
  const uint sum = (uint)*low + a;
  *low = with_low_word(*low, sum);
  *high += (ulong)c * d + (sum < a);
#endif
}

// Modulo 2^96.
uint3 add_words(uint3 one, uint3 other) {
#ifdef USE_PTX
  uint x, y, z;
  __asm(
      "{ .reg .u32 a, b; add.cc.u32 a, %3, %6; addc.cc.u32 b, %4, %7; addc.u32 %2, %5, %8;"
      "mov.u32 %0, a; mov.u32 %1, b; }"
      : "=r"(x), "=r"(y), "=r"(z)
      : "r"(one.x), "r"(one.y), "r"(one.z), "r"(other.x), "r"(other.y), "r"(other.z));
  return (uint3)(x, y, z);
#else
  const ulong low = (ulong)one.x + other.x;
  return (uint3)((uint)low, words_of(upsample(one.z, one.y) + upsample(other.z, other.y) + (low >> 32)));
#endif
}

// For 0 < bits < 32. A funnel shift, because NVIDIA's assembler may give a plain one to the multiplier, which
// is the busy unit.
uint shift_word(uint n, uint bits) { return bits_from((uint3)(0, n, 0), 32 - bits); }

uint3 shift_words(uint3 n, uint bits) {
  return (uint3)(shift_word(n.x, bits), bits_from(n, 32 - bits), bits_from(n, 64 - bits));
}

// For bits < 32, which may be 0.
uint4 shift_into_four_words(uint4 n, uint bits) {
  return (uint4)(words_of(upsample(n.y, n.x) << bits), words_of(upsample(n.z, n.y) << bits).y,
                 words_of((ulong)n.z << bits).y);
}

// Just under 1 / x: from 4 to 6 parts in 2^24 less.
float reciprocal_below(float x) {
#ifdef USE_PTX
  float guess;
  __asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
#else
  const float guess = 1 / x;
#endif
  return fma(guess, fma(-x, guess, 1 - 5 * 0x1p-24f), guess);
}

// T for this x, which may be 2^spare times as large as usual. Under PTX, an integer below 2^24 is read as a
// subnormal float, which needs no conversion.
uint estimate_quotient(State s, uint3 x, uint spare) {
  const uint top = bits_from(x, 32 + (s.top_from + spare) % 32);
  const float scale = s.scale * (1 << 2 * spare);
#ifdef USE_PTX
  float product;
  __asm("{ .reg .f32 a; mul.rn.f32 a, %1, %2; mul.rz.f32 %0, a, %1; }"
        : "=f"(product)
        : "f"(as_float(top)), "f"(scale));
  return as_uint(product);
#else
  return (float)top * (scale * 0x1p-75f * 0x1p-74f) * (float)top;
#endif
}

// sum + m n, modulo 2^128.
uint4 add_multiple(uint4 sum, uint m, uint4 n) {
  ulong c0 = upsample(sum.y, sum.x), c2 = upsample(sum.w, sum.z);
  multiply_add_chain(m, n.x, &c0, m, n.z, &c2);
  const uint3 c1 = (uint3)(words_of(multiply_wide(m, n.y)), 0);
  return (uint4)((uint)c0, add_words((uint3)(words_of(c0).y, words_of(c2)), c1));
}

// n / 2^32 modulo q. It is below 2q if n < 2^32 q, and below q if n = 1.
uint4 shift_down(State s, uint4 n) { return (uint4)(add_multiple(n, n.x * s.inverse, s.q).yzw, 0); }

// x = 2^start / 2^96, for start < 128.
State begin(uint3 q, uint start) {
  State s;
  s.q = (uint4)(q, 0), s.minus_q = (uint4)(-q.x, ~q.y, ~q.z, 0), s.inverse = negated_inverse(q.x);
  s.q_float = upsample(q.z, q.y);
  s.top_from = 43 - clz(q.z);
  s.scale = as_float(as_uint(reciprocal_below(s.q_float)) + ((2 * s.top_from + 149 - 32) << 23));
  s.fold = shift_down(s, (uint4)(1, 0, 0, 0));

  uint4 n;  // 2^start / 2^64, below 2^32 q
  if (start >= 64) {
    n = (uint4)(words_of(1ul << (start - 64)), 0, 0);
  } else {
    n = shift_into_four_words(s.fold, start % 32);
    if (start < 32) n = add_multiple((uint4)(n.yzw, 0), n.x, s.fold);
  }
  s.x = shift_down(s, n);
  return s;
}

// x = (2^doublings x)^2 / 2^(32 DIGITS). They are 0 or 1; or 3 under LEAN, between two squarings with none.
State square(State s, uint doublings) {
  const uint3 x = doublings ? shift_words(s.x.xyz, doublings) : s.x.xyz, q = s.q.xyz;
  const uint3 cross = shift_words((uint3)(0, x.y, x.z), 1);
  const uint quotient = DIGITS == 2 ? estimate_quotient(s, x, doublings == 3 ? 2 : 0) : 0;
  ulong c0 = multiply_wide(x.x, x.x), c1 = multiply_wide(x.x, cross.y), c2 = 0, c3 = 0, c4 = 0;
  if (DIGITS == 2) c2 = multiply_wide(quotient, s.minus_q.x), c3 = multiply_wide(quotient, s.minus_q.y);

  if (LEAN) {
    add_chain(words_of(c0).y, &c1, x.x, cross.z, &c2);
    multiply_add_chain(c0, s.fold.x, &c1, c0, s.fold.z, &c3);
    c3 = multiply_add(x.y, shift_word(x.z, 1), c3);
  } else {
    const uint m0 = (uint)c0 * s.inverse;
    multiply_add_chain(m0, q.x, &c0, m0, q.z, &c2);
    add_chain(words_of(c0).y, &c1, x.x, cross.z, &c2);
    multiply_add_chain(m0, q.y, &c1, x.y, shift_word(x.z, 1), &c3);
  }
  const uint m1 = (uint)c1 * s.inverse;
  multiply_add_chain(m1, q.x, &c1, m1, q.z, &c3);

  // A cleared word is added as if it might not be 0. Were it unused, its product would become a high
  // multiply, which takes NVIDIA's processors longer than a wide one.
  uint into_c4 = c1;
  if (DIGITS == 2) {
    if (LEAN) c2 = multiply_add_carry(c0, s.fold.y, c2, &into_c4);
    multiply_add_chain(x.y, x.y, &c2, x.z, x.z, &c4);
    multiply_add_chain(m1, q.y, &c2, quotient, s.minus_q.z, &c4);
    s.x.xyz = add_words((uint3)(words_of(c2), (uint)c4 + into_c4), (uint3)(words_of(c1).y, words_of(c3)));
  } else {
    c2 = multiply_add_carry(m1, q.y, c2 + words_of(c1).y, &into_c4);
    c4 = into_c4;
    multiply_add_chain(x.y, x.y, &c2, x.z, x.z, &c4);
    const uint m2 = (uint)c2 * s.inverse;
    multiply_add_chain(m2, q.x, &c2, m2, q.z, &c4);
    uint into_c5 = c2;  // cleared too
    c3 = multiply_add_carry(m2, q.y, c3, &into_c5);
    s.x.xyz = add_words((uint3)(words_of(c2).y, words_of(c4)), (uint3)(words_of(c3), into_c5));
  }
  return s;
}

State rewound(State s, State earlier) { return earlier; }

// The chain ends on x = r 2^32 - mq, where r is the residue. So a small r has a small m, which the low word
// of x gives, and the last squaring needs no more than that word.
bool in_window(State s, ulong window) {
  const float m = fabs((float)(int)(s.x.x * s.inverse));
  return (m - 8) * s.q_float <= (float)window * (0x1p32f + 0x1p18f);
}

// The low word, and the two above it.
long2 residue(State s) { return (long2)(s.x.x, upsample(s.x.z, s.x.y)); }
