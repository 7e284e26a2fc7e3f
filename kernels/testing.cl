// Lists a sieved tile's survivors and tests them. Groups on one processor are in different phases, so the
// sieve's waits hide under arithmetic.
//
// The arithmetic supplies State, begin(), square(), in_window() and residue(). A class or a form supplies
// Tile, candidate_at(), is_wanted(), point_at(), and survivors_of(): the n-th word, and its first bit's
// place. Build options: TILE_BITS, GROUP, LANES (candidates in flight a work-item), LIST_LENGTH, and START if
// the first power is fixed.

#define TURN (GROUP * LANES)  // survivors that the group tests together
#define ROUND_WORDS (2 * GROUP)

#if TILE_WORDS % ROUND_WORDS != 0 || GROUP % 32 != 0 || LIST_LENGTH < TURN
#error "the shape does not fit together"
#endif

#ifndef START
#define START tests->start
#endif

// What the tests need of a launch. The functions below are large enough to be inlined late, and NVIDIA's
// compiler (580) then reads a kernel's argument that was passed on to them from the wrong address.
struct Tests {
  ulong window, spot_window, spot_length, spot_multiplier, spot_addend, exponent_bits;
  global struct Report* report;
  global struct RawSample* samples;
  uint stratum_bits, samples_length, squarings, start, window_bits;
};

#define TESTS_OF(launch, report, samples)                                                                    \
  {                                                                                                          \
    launch.window, launch.spot_window, launch.spot_length, launch.spot_multiplier, launch.spot_addend,       \
        launch.exponent_bits, report, samples, launch.stratum_bits, launch.samples_length, launch.squarings, \
        launch.start, launch.window_bits                                                                     \
  }

// How far the point lies past the spot of another point's stratum, modulo a stratum.
ulong past_spot(const struct Tests* tests, ulong point, ulong other) {
  const ulong hash = (other >> tests->stratum_bits) * tests->spot_multiplier + tests->spot_addend;
  return (point - (hash >> 1 >> (63 - tests->stratum_bits))) & ((1ul << tests->stratum_bits) - 1);
}

// True if one of these points is in a spot. For more than one point it may be true otherwise too.
bool may_meet_spot(const struct Tests* tests, ulong first, uint count) {
  const ulong last = first + count - 1;
  return min(past_spot(tests, last, first), past_spot(tests, last, last)) < tests->spot_length + count - 1;
}

// The window of a candidate outside the spots.
ulong window_for(const struct Tests* tests, uint3 q) {
  const uint bits = q.z != 0 ? 96 - clz(q.z) : 64 - (uint)clz(upsample(q.y, q.x));
  return bits < tests->window_bits ? (tests->window >> min(tests->window_bits - bits, 63u)) + kWindowSlack
                                   : tests->window;
}

// Tests the list's entries from `first`, one in each GROUP; those from `end` on are filler. `widest` is the
// widest window that any of the tile's points has, so the spots cost other tiles nothing.
__attribute__((always_inline)) void test_turn(local const uint* first, local const uint* end,
                                              const struct Tile* tile, const struct Tests* tests,
                                              ulong widest) {
  State states[LANES], before_last[LANES];
  EACH_LANE states[j] =
      begin(candidate_at(tile, first[j == 0 || first + j * GROUP < end ? j * GROUP : 0]), START);
  run_ladder(states, before_last, tests->exponent_bits, tests->squarings);
  EACH_LANE {
    if (!in_window(states[j], widest) || (j != 0 && first + j * GROUP >= end)) continue;
    const State last = in_full(states[j], before_last[j], tests->exponent_bits, tests->squarings);
    // Several lanes have no registers to spare, so they read their places again.
    const uint place = LANES > 1 ? ((volatile local const uint*)first)[j * GROUP] : *first;
    const ulong point = point_at(tile, place);
    const uint3 q = candidate_at(tile, place);
    if (in_window(last, may_meet_spot(tests, point, 1) ? tests->spot_window : window_for(tests, q)) &&
        is_wanted(tile, place)) {
      const long2 value = residue(last);
      const struct RawSample sample = {value.y, value.x, point};
      const uint slot = atomic_inc(&tests->report->samples);
      if (slot < tests->samples_length) tests->samples[slot] = sample;
    }
  }
}

// Lists the set bits of `bits` from `at` while there is room, and returns those left over.
uint list_bits(local uint* list, uint at, uint bits, uint origin) {
  const uint end = min(at + popcount(bits), (uint)LIST_LENGTH);
#pragma unroll 1
  for (; at < end; ++at) {
    const uint bit = 31 - clz(bits);
    list[at] = origin + bit;
    bits ^= 1u << bit;
  }
  return bits;
}

// Goes through at least so many words, and returns how many that was and how many survivors they held.
// `offered` must be 0. The list is a stack: each round adds survivors, whole turns come off the top, and the
// rest wait below. Survivors that find no room stay in their words, and are offered again.
__attribute__((always_inline)) uint2 test_tile(const struct Tile* tile, uint words, local uint* list,
                                               local uint* offered, const struct Tests* tests,
                                               bool may_have_spot) {
  const ulong widest = may_have_spot ? tests->spot_window : tests->window;
  const uint id = get_local_id(0);
  uint covered = 0, tested = 0, settled = 0;
  uint2 low = 0, high = 0;
  bool spilled = false, last;
  do {
    if (!spilled) {
      low = survivors_of(tile, covered + 2 * id);
      high = survivors_of(tile, covered + 2 * id + 1);
    }
    const uint at = atomic_add(offered, popcount(low.x) + popcount(high.x)) - settled;
    high.x = list_bits(list, at + popcount(low.x), high.x, high.y);
    low.x = list_bits(list, at, low.x, low.y);
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint total = *offered, listed = min(total - settled, (uint)LIST_LENGTH);
    spilled = total - settled > LIST_LENGTH;
    if (!spilled) covered += ROUND_WORDS;
    last = !spilled && covered >= words;
    const uint waiting = last ? 0 : listed % TURN;
#pragma unroll 1
    for (local const uint* first = list + waiting + id; first < list + listed; first += TURN)
      test_turn(first, list + listed, tile, tests, widest);
    tested += listed - waiting;
    settled = total - waiting;
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (!last);
  return (uint2)(covered, tested);
}

void add_to_tally(global struct Report* report, uint launch_index, uint covered, uint tested, uint checksum) {
  global struct Tally* tally = (global struct Tally*)(report + 1) + launch_index;
  atomic_add(&tally->covered, covered);
  atomic_add(&tally->tested, tested);
  atomic_add(&tally->checksum, checksum);
}
