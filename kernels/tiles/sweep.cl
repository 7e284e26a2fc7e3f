// A group sieves one tile of a form's patch and tests its survivors.

bool buffers_fit(const struct Launch launch, const struct FormLaunch form, const struct TileLaunch tiles,
                 uint patch, uint cell_index, global const struct Cell* cells) {
  if (patch >= sub_sat(tiles.origins_length, 1u) || cell_index >= tiles.cells_length) return false;
  const struct Cell cell = cells[cell_index];
  return (ulong)cell.first_word + cell.words <= tiles.live_length &&
         (ulong)cell.first_walk + cell.walks <= tiles.walks_length && form.patterns_length >= kFormPatterns &&
         tiles.width * tiles.height <= TILE_BITS && 2 * tiles.height <= LIST_LENGTH &&
         launch.index < launch.tallies_length;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void sweep(
    const struct Launch launch, const struct FormLaunch form, const struct TileLaunch tiles,
    global const long2* restrict origins, global const struct Pattern* restrict patterns,
    global const uint* restrict pattern_words, global const struct Cell* restrict cells,
    global const struct LiveWord* restrict live, global const uint4* restrict walks,
    global const uint4* restrict sparse, global struct Report* restrict report,
    global struct RawSample* restrict samples) {
  // Until the tests begin, the list holds the ring's edges. Its extra words keep a fifth group off an H100's
  // multiprocessor, for which the assembler would save registers by copying, at a cost of up to 2%.
  local uint bits[TILE_WORDS + SPARE_WORDS], list[LIST_LENGTH + GROUP], places[kFormPatterns], offered,
      in_ring, has_spot;
  const uint id = get_local_id(0), number = tiles.first_tile + get_group_id(0);
  const uint patch = tiles.first_patch + number % tiles.patches, position = number / tiles.patches;
  const uint band = tiles.first_band + position / tiles.across;
  const uint column = position % tiles.across * tiles.width, row = band * tiles.height;
  const uint cell_index = tiles.own_cells ? band * tiles.across + position % tiles.across : 0;
  if (!buffers_fit(launch, form, tiles, patch, cell_index, cells)) {
    atomic_inc(&report->refusals);
    return;
  }
  const struct Cell cell = cells[cell_index];
  const long2 origin = origins[1 + patch];
  const long x = origin.x + form.step_x * column, y = origin.y + form.step_y * row;
  struct Tile tile = {x,
                      y,
                      form.step_x,
                      form.step_y,
                      y * form.d,
                      form.step_y * form.d,
                      three_words(form.least_low, form.least_high),
                      three_words(form.greatest_low, form.greatest_high),
                      patch * tiles.patch_points + (ulong)row * form.columns + column - tiles.skipped_points,
                      form.columns,
                      bits,
                      live + cell.first_word};
  if (id < kFormPatterns) {
    const uint place = pattern_place(patterns[id], x, y, tiles.width / 32);
    const bool fits = (ulong)place + tiles.width / 32 * tiles.height <= form.pattern_words_length;
    if (!fits) atomic_inc(&report->refusals);
    places[id] = fits ? place : 0;
  }
  if (id == 0) offered = 0, in_ring = 0, has_spot = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint first_row = sub_sat(tiles.first_row, row), end_row = min(tiles.end_row - row, tiles.height);
  const struct Tests tests = TESTS_OF(launch, report, samples);
  bool has_candidates = false;
  for (uint i = id; i < tiles.height; i += GROUP) {
    const uint4 edges = i >= first_row && i < end_row ? columns_in_ring(&tile, i, tiles) : 0;
    list[2 * i] = edges.x | edges.y << 16, list[2 * i + 1] = edges.z | edges.w << 16;
    has_candidates |= edges.x < edges.y || edges.z < edges.w;
    if (may_meet_spot(&tests, point_at(&tile, i << kColumnBits), tiles.width)) atomic_or(&has_spot, 1);
  }
  if (has_candidates) atomic_or(&in_ring, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  // A tile in the ring's hole or in a corner is neither sieved nor tested.
  const bool is_live = in_ring != 0 && tiles.width / 32 * tiles.height <= form.pattern_words_length;
  tile.words = is_live ? cell.words : 0;
  fill_tile(bits, &tile, list, pattern_words, places, tiles);
  barrier(CLK_LOCAL_MEM_FENCE);
  global const uint4* const end = walks + 2 * (size_t)(cell.first_walk + (is_live ? cell.walks : 0));
#pragma unroll 1
  for (global const uint4* each = walks + 2 * (size_t)(cell.first_walk + id); each < end; each += 2 * GROUP) {
    walk(bits, &tile, each[0], each[1], tiles.width, TILE_WORDS + id % SPARE_WORDS);
  }
  // The phases' bound needs a middle within the box, which a tile may overhang.
  const uint middle_column = min(sub_sat(form.columns, column), tiles.width) / 2, middle_row = end_row / 2;
  const struct Middle middle = {x + form.step_x * middle_column, y + form.step_y * middle_row, middle_column,
                                middle_row};
  const struct Share share = {bits, 1, TILE_WORDS + id % SPARE_WORDS, id, GROUP, tiles.width};
  STRIKE_SPARSE(&share, &middle, sparse, form.sparse_ends, is_live ? form.sparse_length : 0)
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint tested = test_tile(&tile, tile.words, list, &offered, &tests, has_spot).y;
  if (id == 0) {
    add_to_tally(report, launch.index,
                 (end_row - first_row) * min(sub_sat(form.columns, column), tiles.width), tested,
                 (uint)origins[0].x + patch + (row << 10) + column + cell.words + launch.serial);
  }
}
