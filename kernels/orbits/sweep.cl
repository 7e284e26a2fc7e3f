// A group takes a stack of the listed orbits, sieves them, and tests their survivors together. The host
// cannot know how many there are, so the last groups may have none. An orbit has form.columns points.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sweep(
    const struct Launch launch, const struct FormLaunch form, const struct StackLaunch stack,
    const struct OrbitLaunch range, global const uint4* restrict orbits, global const uint* restrict offsets,
    global const struct Pattern* restrict patterns, global const uint4* restrict pattern_words,
    global const uint4* restrict listed, global const uint4* restrict hits,
    global struct Report* restrict report, global struct RawSample* restrict samples) {
  // The memory holds the orbits' bits, and at its end their corners. Until the tests begin, the list holds
  // the patterns' places.
  local long2 memory[STACK_WORDS / 4];
  local uint list[LIST_LENGTH], offered, covered, checksum, spotted;
  if (!stack_fits(launch, form, stack) || form.columns > 32 * stack.words ||
      32 * stack.words > range.offsets_length) {
    atomic_inc(&report->refusals);
    return;
  }
  const uint id = get_local_id(0), patches = 1u << stack.patch_bits, patch = id & (patches - 1);
  const uint first = get_group_id(0) * patches;
  const uint count =
      min(((global const struct Tally*)(report + 1))[launch.index].orbits, range.orbits_length);
  if (first >= count) return;

  const bool is_listed = first + patch < count;
  const uint4 orbit = orbits[is_listed ? first + patch : first];
  const long x = upsample(orbit.z & 0xffff, orbit.x) * range.period;
  const long y = upsample(orbit.z >> 16, orbit.y) * range.period;
  local uint* const bits = (local uint*)memory;
  local long2* const corners = memory + STACK_WORDS / 4 - patches;
  const struct Share share = {bits + patch, patches, stack.words, id >> stack.patch_bits,
                              GROUP >> stack.patch_bits};
  const struct Tests tests = TESTS_OF(launch, report, samples);
  if (id == 0) offered = 0, covered = 0, checksum = 0, spotted = 0;
  place_patterns(&share, patterns, stack.patterns, form.pattern_words_length, x, y, list + patch, report);
  barrier(CLK_LOCAL_MEM_FENCE);

  if (share.first == 0 && is_listed) {
    const long bias = kOffsetBias * range.p;
    corners[patch] = (long2)((range.is_cubic ? (x - y) / 2 : x) - bias, y - bias);
    atomic_add(&covered, form.columns);
    atomic_add(&checksum, (uint)range.first_row + orbit.w + launch.serial);
    if (may_meet_spot(&tests, range.first_point + orbit.w * form.columns, form.columns)) atomic_inc(&spotted);
  }
  fill_patch(&share, pattern_words, list + patch, stack.patterns, 0, 0, is_listed);
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint4 ends = (uint4)(stack.eights_end, stack.fours_end, stack.twos_end, stack.ones_end);
  strike_lists(&share, listed, ends, hits, stack.hits_length, x, y);
  barrier(CLK_LOCAL_MEM_FENCE);

  const struct Tile tile = {range.p,
                            range.first_point,
                            -(long)range.is_cubic,
                            three_words(form.least_low, form.least_high),
                            three_words(form.greatest_low, form.greatest_high),
                            form.columns,
                            stack.patch_bits,
                            stack.words * patches,
                            bits,
                            corners,
                            orbits + first,
                            offsets};
  const uint tested = test_tile(&tile, tile.words, list, &offered, &tests, spotted != 0).y;
  if (id == 0) add_to_tally(report, launch.index, covered, tested, checksum);
}
