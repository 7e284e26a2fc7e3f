// Doubles and words side by side: a Montgomery step clears the square's low 32 bits while a rounded quotient
// clears its top. Doubles give the result to within 2^30, and 32-bit products give its low word exactly.
// Register reads bound it: 12 double operations a squaring, or 13 where SPLIT is 28.
//
// Integers are held as subnormal doubles, whose bits are the integer and whose every operation rounds to a
// whole number. So quotients need no rounding step, and words no conversion.
//
// x = a 2^SPLIT + b, with |x| < 0.67q and |b| < 2.8 * 2^SPLIT, for 2^40 < q < 2^(52 + SPLIT).
// docs/mathematics.md derives these bounds.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define POWER(n) as_double((ulong)(1023 + (n)) << 52)
#define ROOT_SCALE (-537 - 16 - SPLIT / 2)  // a number times 2^this, squared, is its square / 2^32 in a's unit

typedef struct {
  double a;                 // subnormal
  uint minus_x;             // modulo 2^32
  double q_high, q_low;     // the whole and fractional parts of q / 2^SPLIT
  double q_shifted;         // their sum / 2^32
  double reciprocal;        // of their sum
  uint q0, q1, inverse;
} State;

uint low_word(double x) { return as_ulong(x); }

// 2^52 + n, in units of 2^unit.
double biased(ulong n, int unit) { return as_double((ulong)(1075 + unit) << 52 | n); }

// x = 2^start, for 2^start <= 2^49 q.
State begin(uint3 q, uint start) {
  State s;
  s.q0 = q.x, s.q1 = q.y, s.inverse = negated_inverse(q.x);
  s.q_high = biased(upsample(bits_from(q, 32 + SPLIT), bits_from(q, SPLIT)), 0) - 0x1p52;
  s.q_low = biased(q.x & ((1u << SPLIT) - 1), -SPLIT) - POWER(52 - SPLIT);
  s.q_shifted = (s.q_high + s.q_low) * 0x1p-32;
  s.reciprocal = 1.0 / (s.q_high + s.q_low);
  const double power = POWER((int)start - SPLIT - 537) * 0x1p-537, quotient = power * s.reciprocal;
  s.a = fma(-quotient, s.q_low, fma(-quotient, s.q_high, power));
  s.minus_x = low_word(quotient) * s.q0 - (start < 32 ? 1u << start : 0);
  return s;
}

// (a 2^SPLIT + 2^30) 2^doubled + minus_x. Its high word is that of x + minus_x, which is a multiple of 2^32,
// and its low word is (2^30 - b) 2^doubled.
uint2 align(double a, uint minus_x, uint doubled) {
  const double positive = a + as_double((1ul << 52) + (1ul << (30 - SPLIT)));
  return words_of((as_ulong(positive) << (SPLIT + doubled)) + minus_x);
}

// x = (2^doubled x)^2 / 2^32.
State square(State s, uint doubled) {
  const uint minus_x = s.minus_x << doubled;
  const uint2 aligned = align(s.a, minus_x, doubled);
  const ulong low_square = (ulong)minus_x * minus_x;
  const uint m = (uint)low_square * s.inverse, carried = multiply_add_high(m, s.q0, low_square);

  const double a = s.a * POWER(1074 + ROOT_SCALE + SPLIT + (int)doubled);
  const double twice_b = biased(1ul << (30 + doubled), ROOT_SCALE + 1) - biased(aligned.x, ROOT_SCALE + 1);
  const double partner = SPLIT > 26 ? fma(twice_b, 0.25, a) : a;  // b^2 is small enough to omit at 26
  const double middle = fma(as_double((ulong)m), s.q_shifted, partner * twice_b);
  const double whole = fma(a, a, middle), dropped = fma(a, a, -whole);
  const double quotient = whole * s.reciprocal;
  s.a = fma(-quotient, s.q_high, whole) + (fma(-quotient, s.q_low, middle) + dropped);
  const uint rest = multiply_add_low(2 * aligned.y, minus_x, -multiply_add_low(m, s.q1, carried));
  s.minus_x = multiply_add_low(low_word(quotient), s.q0, rest);
  return s;
}

bool in_window(State s, ulong window) { return fabs(s.a) <= as_double(window); }

// Split at bit SPLIT.
long2 residue(State s) {
  const long size = as_long(fabs(s.a));
  return (long2)((1l << 30) - align(s.a, s.minus_x, 0).x, s.a < 0 ? -size : size);
}
