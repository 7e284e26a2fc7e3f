// Finds the rows of a launch that stand for an orbit, as search/orbits.cpp does, and lists those for the
// sweep, in any order. It tallies the empty rows, and the sweep the others. Build option: WORD, the narrowest
// type that holds p.
//
// An entry has the origin's X and Y over the period: their low words, then X's high half and Y's in one word.
// Its last word is the row, counted from the launch's first.

#define ROWS_AN_ITEM (kListingBytes / (uint)sizeof(WORD))

struct Field {
  ulong over_p;
  WORD p, one, r_square;
};

WORD plus(const struct Field* field, WORD a, WORD b) { return a + b - (a < field->p - b ? 0 : field->p); }
WORD minus(const struct Field* field, WORD a, WORD b) { return a - b + (a < b ? field->p : 0); }
WORD times(const struct Field* field, WORD a, WORD b) {
  return multiply_modulo(a, b, field->p, field->over_p);
}

// X and Y, from 2 scale / (1 + d t^2), and t R. The cubic's are both even or both odd.
ulong2 origin_of(const struct Field* field, WORD quotient, WORD t, WORD scale, bool is_cubic) {
  const WORD x = minus(field, quotient, scale), either = times(field, quotient, t),
             y = min(either, field->p - either);
  return (ulong2)(is_cubic && x == 0 && y % 2 != 0 ? field->p : x, y);
}

bool is_in_triangle(ulong2 origin, WORD p, bool is_cubic) {
  const WORD x = origin.x, y = origin.y;
  return is_cubic ? (x ^ y) % 2 == 0 && 2 * y <= x - y && y <= x : y <= x && x <= p / 2;
}

// Returns a bit for each row that has an orbit, and leaves each row's quotient in `own`. This is Montgomery's
// trick, on the denominators n = 1 + d t^2, of which a pole's is taken as 1. All but the inverse and the
// quotients carry a factor R.
uint find_orbits(const struct Field* field, WORD first_t, uint rows, WORD scale, bool is_cubic,
                 local WORD* own) {
  const WORD one = field->one, d = is_cubic ? plus(field, plus(field, one, one), one) : one;
  const WORD twice_d = plus(field, d, d);
  WORD t = times(field, first_t, field->r_square), product = one;
  const WORD d_t = times(field, d, t);
  WORD n = plus(field, one, times(field, d_t, t)), rise = plus(field, plus(field, d_t, d_t), d);
#pragma unroll 1
  for (uint i = 0; i < rows; ++i) {
    own[i * kListingGroup] = product;
    product = times(field, product, n == 0 ? one : n);
    n = plus(field, n, rise), rise = plus(field, rise, twice_d);
  }
  t = times(field, first_t + rows, field->r_square);
  WORD inverse = times(field, invert_modulo(product, field->p, field->over_p), plus(field, scale, scale));
  uint found = 0;
#pragma unroll 1
  for (uint i = rows; i-- > 0;) {
    rise = minus(field, rise, twice_d), n = minus(field, n, rise), t = minus(field, t, one);
    const WORD quotient = own[i * kListingGroup] = times(field, inverse, own[i * kListingGroup]);
    inverse = times(field, inverse, n == 0 ? one : n);
    const bool has_orbit = is_in_triangle(origin_of(field, quotient, t, scale, is_cubic), field->p, is_cubic);
    found = 2 * found + (has_orbit && n != 0);
  }
  return found;
}

// A group adds up its counts first. With a global atomic for each row, an H200 spent most of this kernel
// waiting.
kernel __attribute__((reqd_work_group_size(kListingGroup, 1, 1))) void list_orbits(
    const struct Launch launch, const struct OrbitLaunch range, uint points, global uint4* restrict orbits,
    global struct Report* restrict report) {
  local WORD quotients[ROWS_AN_ITEM * kListingGroup];
  local uint listed, empty, checksum, first_slot;
  if (launch.index >= launch.tallies_length) return;
  const uint id = get_local_id(0), start = min((uint)get_global_id(0) * ROWS_AN_ITEM, range.rows);
  const uint rows = min(range.rows - start, ROWS_AN_ITEM);
  const struct Field field = {range.over_p, range.p, range.one, range.r_square};
  const WORD first_t = range.first_row + start;
  if (id == 0) listed = 0, empty = 0, checksum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  uint found = find_orbits(&field, first_t, rows, range.scale, range.is_cubic, quotients + id);
  uint slot = atomic_add(&listed, popcount(found));
  atomic_add(&empty, rows - popcount(found));
  barrier(CLK_LOCAL_MEM_FENCE);
  global struct Tally* const tally = (global struct Tally*)(report + 1) + launch.index;
  if (id == 0) first_slot = atomic_add(&tally->orbits, listed);
  barrier(CLK_LOCAL_MEM_FENCE);

  uint of_empty_rows = rows * ((uint)first_t + launch.serial) + rows * (rows - 1) / 2;
#pragma unroll 1
  for (slot += first_slot; found != 0 && slot < range.orbits_length; ++slot) {
    const uint i = 31 - clz(found);
    const WORD t = times(&field, first_t + i, field.r_square);
    const ulong2 origin =
        origin_of(&field, quotients[i * kListingGroup + id], t, range.scale, range.is_cubic);
    orbits[slot] =
        (uint4)((uint)origin.x, (uint)origin.y, (uint)(origin.x >> 32 | origin.y >> 32 << 16), start + i);
    of_empty_rows -= (uint)first_t + i + launch.serial;
    found ^= 1u << i;
  }
  atomic_add(&checksum, of_empty_rows);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id == 0) atomic_add(&tally->covered, empty * points), atomic_add(&tally->checksum, checksum);
}
