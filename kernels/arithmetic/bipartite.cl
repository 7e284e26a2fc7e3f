// Doubles and words side by side: a Montgomery step clears the square's low 32 bits while a rounded quotient
// clears its top. Doubles give the result to within 2^31, and 32-bit products give its low word exactly.
// Its speed is limited by instructions: a squaring takes 2 wide multiplies and 11 to 14 double operations.
//
// Integers are held as subnormal doubles, whose bits are the integer and whose every operation rounds to a
// whole number. So quotients need no rounding step, and words no conversion.
//
// x = a 2^SPLIT + b, with |b| < 2.75 * 2^SPLIT and 2^(SPLIT + 12) < q. A lean step takes its quotient from
// a^2 alone, which saves an operation and leaves x larger. docs/dev/mathematics.md derives these bounds:
//   SPLIT 26, LEAN_STEPS 2 (all)            q < 2^77   |x| < 1.75q
//   SPLIT 28, LEAN_STEPS 1 (not doubled)    q < 2^79   |x| < 1.75q
//   SPLIT 28, LEAN_STEPS 0                  q < 2^80   |x| < 0.67q
//   SPLIT 29, LEAN_STEPS 0                  q < 2^81   |x| < 0.67q
// An odd SPLIT folds the doubling into the square: 2x^2 takes one bit less room than (2x)^2.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define EXPONENT(n) ((ulong)(1023 + (n)) << 52)
#define POWER(n) as_double(EXPONENT(n))
#define REWINDS 1
#define FOLDED (SPLIT % 2)
#define B_BITS (30 + FOLDED)  // |b| < 2^B_BITS
// A number times 2^ROOT_SCALE, squared, is 2^FOLDED times its square / 2^32, in a's unit.
#define ROOT_SCALE (-537 - 16 - SPLIT / 2)
#define B_BIAS EXPONENT(52 + ROOT_SCALE + 1)  // with n in its low word, 2^52 + n at twice that scale

// It has no padding, which NVIDIA's compiler can copy a byte at a time.
typedef struct {
  double a;              // subnormal
  double q_high, q_low;  // the whole and fractional parts of q / 2^SPLIT
  double q_shifted;      // their sum / 2^32
  double reciprocal;     // of their sum
  double half_q;         // in a's unit, rounded down
  uint minus_x;          // modulo 2^32
  uint q0, q1, inverse;
  ulong m_bits, b_bits;  // only their low words change, which saves writing the high ones
} State;

// Within 1.01 * 2^-53. NVIDIA's first guess has 20 bits, and its division checks for cases that cannot occur.
double reciprocal_of(double x) {
#ifdef USE_PTX
  double guess;
  __asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double error = fma(-x, guess, 1.0);
  return fma(guess, fma(error, error, error), guess);
#else
  return 1.0 / x;
#endif
}

// x = 2^start, for 2^start <= 2^49 q.
State begin(uint3 q, uint start) {
  const ulong whole = upsample(bits_from(q, 32 + SPLIT), bits_from(q, SPLIT));
  const uint zero = q.z >> 20;  // always 0; a visible constant would be reloaded in every squaring
  State s;
  s.q0 = q.x, s.q1 = q.y, s.inverse = negated_inverse(q.x);
  s.q_high = as_double(EXPONENT(52) | whole) - 0x1p52;
  s.q_low = as_double(EXPONENT(52 - SPLIT) | (q.x & ((1u << SPLIT) - 1))) - POWER(52 - SPLIT);
  s.q_shifted = (s.q_high + s.q_low) * 0x1p-32;
  s.reciprocal = reciprocal_of(s.q_high + s.q_low);
  s.half_q = as_double(whole / 2);
  s.m_bits = upsample(zero, 0u), s.b_bits = s.m_bits + B_BIAS;
  // NVIDIA's compiler does not fold a product of constants, which only a subnormal power needs.
  const int exponent = (int)start - SPLIT - 1074;
  const double power = exponent > -1023 ? POWER(exponent) : POWER(exponent + 537) * 0x1p-537;
  const double quotient = power * s.reciprocal;
  s.a = fma(-quotient, s.q_low, fma(-quotient, s.q_high, power));
  s.minus_x = (uint)as_ulong(quotient) * s.q0 - (start < 32 ? 1u << start : 0);
  return s;
}

// (a 2^SPLIT + 2^B_BITS) 2^doubled + minus_x. Its high word is that of x + minus_x, which is a multiple of
// 2^32, and its low word is (2^B_BITS - b) 2^doubled.
uint2 align(double a, uint minus_x, uint doubled) {
  const double positive = a + as_double((1ul << 52) + (1ul << (B_BITS - SPLIT)));
  return words_of((as_ulong(positive) << (SPLIT + doubled)) + minus_x);
}

// x = (2^doubling x)^2 / 2^32; if FOLDED, 2^doubling x^2 / 2^32. With its sums grouped otherwise, NVIDIA's
// assembler copies a high word of m_bits or b_bits in every squaring, which costs 2%.
State square(State s, uint doubling) {
  const uint doubled = FOLDED ? 0 : doubling, folded = FOLDED ? doubling : 0;
  const uint minus_x = s.minus_x << doubled;
  const uint2 aligned = align(s.a, minus_x, doubled);
  const uint2 low_square = words_of((ulong)minus_x * minus_x << folded);
  const uint m = low_square.x * s.inverse, cross = multiply_add_low(aligned.y, minus_x, 0) * (2 << folded);
  const uint carried = multiply_add_high(m, s.q0, upsample(low_square.y - cross, low_square.x));
  s.m_bits = with_low_word(s.m_bits, m), s.b_bits = with_low_word(s.b_bits, aligned.x);

  const double a = s.a * POWER(1074 + ROOT_SCALE + SPLIT + (int)doubled);
  const double twice_b = as_double(B_BIAS | 1ul << (B_BITS + doubled)) - as_double(s.b_bits);
  const double m_double = as_double(s.m_bits);
  double top, quotient, rest;
  if (doubled < LEAN_STEPS) {
    top = fma(a, a, s.half_q), quotient = top * s.reciprocal;
    rest = fma(-quotient, s.q_low, fma(a, twice_b, fma(m_double, s.q_shifted, fma(a, a, -top))));
  } else {
    const double share = FOLDED && !folded ? 0.5 : 1, other = share * a;
    const double partner = doubled || FOLDED ? fma(twice_b, share / 4, other) : a;
    const double middle = fma(m_double, s.q_shifted, partner * twice_b);
    top = fma(a, other, middle), quotient = top * s.reciprocal;
    rest = fma(-quotient, s.q_low, middle) + fma(a, other, -top);
  }
  s.a = fma(-quotient, s.q_high, top) + rest;
  s.minus_x = (uint)as_ulong(quotient) * s.q0 - multiply_add_low(m, s.q1, carried);
  return s;
}

// With the x of an earlier state. Keeping m_bits and b_bits would cost a copy of each in every squaring.
State rewound(State s, State earlier) {
  s.a = earlier.a, s.minus_x = earlier.minus_x;
  s.m_bits = 0, s.b_bits = B_BIAS;
  return s;
}

// A small residue lies near 0; or near q or -q, if x can reach them.
bool in_window(State s, ulong window) {
  const double limit = as_double(window);
  return (fabs(s.a) <= limit) | (LEAN_STEPS > 0 && fabs(fma(s.half_q, -2, fabs(s.a))) <= limit);
}

// b and a.
long2 residue(State s) {
  const long size = as_long(fabs(s.a));
  return (long2)((1l << B_BITS) - align(s.a, s.minus_x, 0).x, s.a < 0 ? -size : size);
}
