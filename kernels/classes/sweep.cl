// A group sieves one tile of a class and tests its survivors.

bool buffers_fit(const struct ClassLaunch launch, uint tile_index) {
  return launch.first_slice + launch.slices <= launch.slices_length &&
         (tile_index + 1) * TILE_WORDS <= launch.marks_length &&
         kMediumWords * launch.medium_end <= launch.medium_length &&
         launch.slices * launch.medium_end <= launch.firsts_length;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sweep(
    const struct Launch common, const struct ClassLaunch launch, global const struct Slice* restrict slices,
    global const uint4* restrict moduli, global const uint4* restrict class_steps,
    global const uint* restrict roots, global const uint* restrict medium, global uint* restrict firsts,
    global const uint* restrict patterns, global uint* restrict marks, global uint* restrict stamps,
    global struct Report* restrict report, global struct RawSample* restrict samples) {
  local uint tile[TILE_WORDS + SPARE_WORDS], list[LIST_LENGTH], places[kPatterns], offered;
  if (get_group_id(0) < launch.mark_groups) {
    ready_launch(launch, launch.next, slices, moduli, class_steps, roots, medium, firsts, marks, stamps,
                 get_global_id(0), launch.mark_groups * GROUP);
    return;
  }
  const uint id = get_local_id(0), tile_index = get_group_id(0) - launch.mark_groups;
  firsts += launch.side * launch.firsts_length;
  marks += launch.side * launch.marks_length;
  if (!buffers_fit(launch, tile_index) || common.index >= common.tallies_length) {
    atomic_inc(&report->refusals);
    return;
  }
  uint owner = sub_sat(launch.slices + tile_index, launch.tiles);  // each later slice has a tile or more
  while (owner + 1 < launch.slices && slices[launch.first_slice + owner + 1].first_tile <= tile_index)
    ++owner;
  const struct Slice slice = slices[launch.first_slice + owner];
  const uint offset = (tile_index - slice.first_tile) * TILE_BITS;
  const uint count = min(slice.count - offset, (uint)TILE_BITS);
  const uint3 q = candidate(slice.q_low, slice.q_high, launch.step, offset);
  const struct Tile from = {upsample(q.y, q.x), launch.step, slice.first_point + offset, q.z, count, tile};

  const struct Phases phases = {medium, medium + launch.medium_end, firsts + owner * launch.medium_end,
                                tile_index - slice.first_tile};
  const uint pattern_count = launch.medium_end != 0 ? kPatterns : 0;
  if (id < pattern_count) {
    const uint place = pattern_place(phases, id);
    const bool fits = place + TILE_WORDS <= launch.patterns_length;
    if (!fits) atomic_inc(&report->refusals);
    places[id] = fits ? place : 0;
  }
  if (id == 0) offered = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  fill_tile(tile, marks + tile_index * TILE_WORDS, launch.inverted, patterns, places, pattern_count);
  barrier(CLK_LOCAL_MEM_FENCE);
  strike_medium(tile, phases, launch);
  barrier(CLK_LOCAL_MEM_FENCE);

  const struct Tests tests = TESTS_OF(common, report, samples);
  const uint2 done = test_tile(&from, (count + 31) / 32, list, &offered, &tests,
                               may_meet_spot(&tests, from.first_point, count));
  if (id == 0) {
    add_to_tally(report, common.index, min(32 * done.x, count), done.y,
                 q.y + launch.serial + (pattern_count != 0 ? stamps[launch.side] : 0));
  }
}
