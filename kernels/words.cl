// Operations on 32-bit words that every arithmetic shares. USE_PTX selects NVIDIA's instructions, where its
// compiler would otherwise widen the operands and multiply 64 bits by 64.

ulong multiply_add(uint a, uint b, ulong c) {
#ifdef USE_PTX
  ulong sum;
#if FUSE_WIDE
  asm("{ .reg .u32 c0, c1; mov.b64 {c0, c1}, %3; mad.lo.cc.u32 c0, %1, %2, c0; madc.hi.u32 c1, %1, %2, c1; mov.b64 %0, {c0, c1}; }" : "=l"(sum) : "r"(a), "r"(b), "l"(c));
#else
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(sum) : "r"(a), "r"(b), "l"(c));
#endif
  return sum;
#else
  return (ulong)a * b + c;
#endif
}

// Opaque to NVIDIA's compiler, whose regrouping of such sums adds instructions.
uint multiply_add_low(uint a, uint b, uint c) {
#ifdef USE_PTX
  uint sum;
  asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(c));
  return sum;
#else
  return a * b + c;
#endif
}

// The high word of a * b + c.
uint multiply_add_high(uint a, uint b, ulong c) {
#ifdef USE_PTX
  uint high;
  asm("{ .reg .u32 low, c0, c1; mov.b64 {c0, c1}, %3; mad.lo.cc.u32 low, %1, %2, c0; madc.hi.u32 %0, %1, %2, c1; }"
      : "=r"(high)
      : "r"(a), "r"(b), "l"(c));
  return high;
#else
  return multiply_add(a, b, c) >> 32;
#endif
}

// Low word first.
uint2 words_of(ulong n) {
#ifdef USE_PTX
  uint low, high;
  asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(n));
  return (uint2)(low, high);
#else
  return (uint2)((uint)n, (uint)(n >> 32));
#endif
}

// -1/q modulo 2^32, for odd q. The first guess is right to 5 bits, and each step doubles that.
uint negated_inverse(uint q) {
  uint y = q * 3 ^ 2;
  y *= 2 - q * y;
  y *= 2 - q * y;
  return y * (q * y - 2);
}

// The 32 bits of a three-word number from bit `from` up.
uint bits_from(uint3 n, uint from) {
  return from < 32 ? upsample(n.y, n.x) >> from : upsample(n.z, n.y) >> (from - 32);
}
