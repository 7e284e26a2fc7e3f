// Operations on 32-bit words that the kernels share. Each has a portable body, and under USE_PTX a twin in
// NVIDIA's assembly, whose compiler would otherwise widen, split or regroup them into more instructions.

// Low word first.
uint2 words_of(ulong n) {
#ifdef USE_PTX
  uint low, high;
  __asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(n));
  return (uint2)(low, high);
#else
  return (uint2)((uint)n, (uint)(n >> 32));
#endif
}

ulong with_low_word(ulong n, uint low) {
#ifdef USE_PTX
  __asm("{ .reg .u32 a, b; mov.b64 {a, b}, %0; mov.b64 %0, {%1, b}; }" : "+l"(n) : "r"(low));
  return n;
#else
  return upsample(words_of(n).y, low);
#endif
}

// a * b + c, modulo 2^32.
uint multiply_add_low(uint a, uint b, uint c) {
#ifdef USE_PTX
  __asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
#else
  return a * b + c;
#endif
}

ulong multiply_wide(uint a, uint b) {
#ifdef USE_PTX
  ulong product;
  __asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
#else
  return (ulong)a * b;
#endif
}

// a * b + c, modulo 2^64. An overflow adds 1 to *carries.
ulong multiply_add_carry(uint a, uint b, ulong c, uint* carries) {
#ifdef USE_PTX
  __asm(
      "{ .reg .u32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.u32 low, %2, %3, low;"
      "madc.hi.cc.u32 high, %2, %3, high; addc.u32 %1, %1, 0; mov.b64 %0, {low, high}; }"
      : "+l"(c), "+r"(*carries)
      : "r"(a), "r"(b));
  return c;
#else
  const ulong sum = (ulong)a * b + c;
  *carries += sum < c;
  return sum;
#endif
}

ulong multiply_add(uint a, uint b, ulong c) {
  uint ignored = 0;
  return multiply_add_carry(a, b, c, &ignored);
}

uint multiply_add_high(uint a, uint b, ulong c) { return words_of(multiply_add(a, b, c)).y; }

// -1/q modulo 2^32, for odd q. The first guess is right to 5 bits, and each step doubles that.
uint negated_inverse(uint q) {
  uint y = q * 3 ^ 28, error = multiply_add_low(q, y, 1);
#pragma unroll
  for (int step = 0; step < 3; ++step, error *= error) y = multiply_add_low(y, error, y);
  return y;
}

// The 32 bits of a three-word number from bit `from` up.
uint bits_from(uint3 n, uint from) {
  if (from >= 64) return n.z >> (from - 64);
  const uint low = from < 32 ? n.x : n.y, high = from < 32 ? n.y : n.z;
#ifdef USE_PTX
  uint bits;
  __asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(from));
  return bits;
#else
  return upsample(high, low) >> from % 32;
#endif
}
