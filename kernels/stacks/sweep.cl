// A group finds the origins of a stack of small patches, sieves them, and tests their survivors together.
// With FEW_PATCHES, a stack has exactly four.

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sweep(
    const struct Launch launch, const struct FormLaunch form, const struct StackLaunch stack,
    const struct PatchLaunch range, global const struct Conic* restrict conic,
    global const struct Pattern* restrict patterns, global const uint4* restrict pattern_words,
    global const uint4* restrict listed, global const uint4* restrict hits,
    global const uint4* restrict sparse, global struct Report* restrict report,
    global struct RawSample* restrict samples) {
  // The memory holds the patches' bits, and at its end their origins. Until the tests begin, the list holds
  // the patterns' places.
  local long2 memory[STACK_WORDS / 4];
  local uint list[LIST_LENGTH], offered, covered;
  if (!stack_fits(launch, form, stack) || (FEW_PATCHES && stack.patch_bits != 2) ||
      form.columns * range.rows > 32 * stack.words || form.conics_length == 0) {
    atomic_inc(&report->refusals);
    return;
  }
  const uint patch_bits = FEW_PATCHES ? 2 : stack.patch_bits;  // a constant saves an instruction a hit
  const uint id = get_local_id(0), patches = 1u << patch_bits, patch = id & (patches - 1);
  const uint first_patch = range.first_patch + get_group_id(0) * patches, number = first_patch + patch;
  local uint* const bits = (local uint*)memory;
  local long2* const origins = memory + STACK_WORDS / 4 - patches;
  find_origins(origins, range.batch_start + first_patch, patches, conic);
  if (id == 0) offered = 0, covered = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const struct Share share = {bits + patch,        patches,     stack.words, id >> patch_bits,
                              GROUP >> patch_bits, form.columns};
  const long x = origins[patch].x - conic->corner_x, y = origins[patch].y - conic->corner_y;
  place_patterns(&share, patterns, stack.patterns, form.pattern_words_length, x, y, list + patch, report);
  const uint points = form.columns * range.rows, begin = number == 0 ? range.first_bit : 0;
  const uint end = number < range.last_patch ? points : number == range.last_patch ? range.end_bit : 0;
  if (share.first == 0) atomic_add(&covered, end - begin);
  barrier(CLK_LOCAL_MEM_FENCE);
  fill_patch(&share, pattern_words, list + patch, stack.patterns, begin, end, end - begin == points);
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint4 ends = (uint4)(stack.eights_end, stack.fours_end, stack.twos_end, stack.ones_end);
  strike_lists(&share, listed, ends, hits, stack.hits_length, x, y);
  const struct Middle middle = {x, y, form.columns / 2, range.rows / 2};
  STRIKE_SPARSE(&share, &middle, sparse, form.sparse_ends, form.sparse_length)
  barrier(CLK_LOCAL_MEM_FENCE);

  const struct Tile tile = {form.step_x,
                            form.step_y,
                            three_words(form.least_low, form.least_high),
                            three_words(form.greatest_low, form.greatest_high),
                            (ulong)first_patch * points - range.first_bit,
                            form.d,
                            form.columns,
                            range.over_columns,
                            points,
                            patch_bits,
                            stack.words * patches,
                            bits,
                            origins};
  const struct Tests tests = TESTS_OF(launch, report, samples);
  const uint tested = test_tile(&tile, tile.words, list, &offered, &tests,
                                may_meet_spot(&tests, tile.first_point, patches * points))
                          .y;
  if (id == 0)
    add_to_tally(report, launch.index, covered, tested,
                 (uint)range.batch_start + first_patch + launch.serial);
}
