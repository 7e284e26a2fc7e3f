// Runs the squarings of a work-item's LANES candidates. A launch gives the open ones: their count, and a bit
// for each that doubles. By default all are open, and in a loop. To unroll, the build options give SQUARINGS
// with the doublings of EXPONENT_BITS, and the count of OPEN_SQUARINGS that follow them.
//
// An arithmetic that sets MERGES_DOUBLINGS may be asked for three doublings in one squaring, and one that
// sets REWINDS supplies rewound().

#define EACH_LANE _Pragma("unroll") for (uint j = 0; j < LANES; ++j)

void square_all(State* states, uint doubled) { EACH_LANE states[j] = square(states[j], doubled); }

void square_as_told(State* states, bool doubled) { doubled ? square_all(states, 1) : square_all(states, 0); }

#ifdef EXPONENT_BITS
// The doublings of a fixed squaring; the last is number 0.
uint fixed_doublings(int number) {
  ulong merged = 0;  // the squarings that leave their doubling to the next, where it counts twice
#if MERGES_DOUBLINGS
#pragma unroll
  for (int bit = 0; bit < SQUARINGS; ++bit) merged |= (EXPONENT_BITS & ~merged & 1ul << bit) << 1;
  merged &= EXPONENT_BITS;
#endif
  return ((EXPONENT_BITS & ~merged) >> number & 1) + (merged >> number & 2);
}

// A mask on one word leaves NVIDIA's assembler fewer copies to make than a shift of both.
bool is_doubled(ulong open_bits, int number) {
  return ((uint)(open_bits >> (number & 32)) & 1u << number % 32) != 0;
}

uint last_doublings(ulong open_bits) {
  return OPEN_SQUARINGS > 0 ? is_doubled(open_bits, 0) : fixed_doublings(0);
}

// As one loop, this would be too long for AMD's and Intel's compilers to unroll.
void run_ladder(State* states, State* before_last, ulong open_bits, uint open_squarings) {
#pragma unroll
  for (int number = SQUARINGS - 1; number >= (OPEN_SQUARINGS > 0 ? 0 : 1); --number)
    square_all(states, fixed_doublings(number));
#if REWINDS && OPEN_SQUARINGS > 0
  // Without this fresh start, the branches that follow cost each squaring before them a copy.
  EACH_LANE states[j] = rewound(states[j], states[j]);
#endif
#pragma unroll
  for (int number = OPEN_SQUARINGS - 1; number > 0; --number)
    square_as_told(states, is_doubled(open_bits, number));
  EACH_LANE before_last[j] = states[j];
  OPEN_SQUARINGS > 0 ? square_as_told(states, last_doublings(open_bits))
                     : square_all(states, last_doublings(open_bits));
}
#else
// Each pass does two squarings. With one, the loop and its branches would take a fifth of the time.
void run_ladder(State* states, State* before_last, ulong open_bits, uint open_squarings) {
  const uint pairs = open_squarings / 2;
  if (open_squarings % 2 != 0) square_as_told(states, open_bits >> 2 * pairs);
  open_bits = open_bits << 1 << (63 - 2 * pairs);
#pragma unroll 1
  for (uint left = pairs; left != 0; --left, open_bits <<= 2) {
    const uint next = words_of(open_bits).y;
    if (next >= 0x80000000u) {
      square_all(states, 1);
      square_as_told(states, next >= 0xc0000000u);
    } else {
      square_all(states, 0);
      square_as_told(states, next >= 0x40000000u);
    }
  }
}
#endif

// The window test needs only a part of the last squaring. But a compiler will not move assembly into the rare
// branch that needs the rest, and that costs 2%. So the branch does the squaring again, with a zero added
// that the compiler cannot see.
State in_full(State last, State before_last, ulong open_bits, uint open_squarings) {
#if defined(EXPONENT_BITS) && REWINDS
  return square(rewound(last, before_last), last_doublings(open_bits) + (open_squarings - OPEN_SQUARINGS));
#else
  return last;
#endif
}
