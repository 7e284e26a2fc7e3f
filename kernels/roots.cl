// Where each sieving prime strikes. Candidate i of a piece has k = column + 4620 (row + i), and the prime
// P divides it when i = root - column / 4620 - (row - origin_row) modulo P. So one root a prime serves every
// class, and no state passes from launch to launch.

#define NO_ROOT 0xffffffffu

#ifdef USE_PTX
#define RECIPROCAL native_recip  // within 1 ulp on NVIDIA; elsewhere its error is not specified
#else
#define RECIPROCAL(x) (1.0f / (x))
#endif

// 1/a modulo m, or 0 if there is none. Needs m < 2^31, which bounds the cofactors.
uint invert(uint a, uint m) {
  uint b = m;
  int u = 1, v = 0;
  while (b != 0) {
    const uint quotient = a / b, rest = a - quotient * b;
    const int w = u - (int)quotient * v;
    a = b, b = rest, u = v, v = w;
  }
  return a != 1 ? 0 : u < 0 ? u + m : u;
}

// The first i for which m divides q + i * step.
uint root_of(uint m, ulong q_low, uint q_high, ulong step) {
  const uint inverse = invert(step % m, m);
  const ulong upper = ((ulong)q_high << 32 | q_low >> 32) % m;
  const uint rest = (upper << 32 | (uint)q_low) % m;
  return inverse == 0 ? NO_ROOT : (ulong)(m - rest) * inverse % m;
}

// q is the candidate at column 0 of the origin row. The exponent itself divides no candidate: among the
// large primes it has NO_ROOT, and among the medium ones it gives way to a neighbour, as the padding does.
kernel void locate(const struct Launch launch, const ulong q_low, const uint q_high, const uint real_end,
                   global const uint* restrict moduli, global const uint* restrict class_steps,
                   global uint* restrict roots, global uint* restrict medium, global uint* restrict stamps) {
  const uint i = get_global_id(0);
  if (launch.large_end > launch.roots_length || real_end > launch.moduli_length ||
      3 * launch.medium_end > launch.medium_length || i >= launch.large_end) {
    return;  // without its stamp, the launch fails its seal
  }
  if (i == 0) stamps[0] = launch.serial;
  if (i >= launch.medium_end) {
    roots[i] = i < real_end ? root_of(moduli[i], q_low, q_high, launch.step) : NO_ROOT;
    return;
  }
  uint source = min(i, real_end - 1);
  if (launch.step == (ulong)moduli[source] * (2 * 4620)) --source;
  const uint m = moduli[source];
  roots[i] = root_of(m, q_low, q_high, launch.step);
  medium[i] = m;
  medium[launch.medium_end + i] = (((ulong)(m - launch.tile_bits % m) << 32) + m / 2) / m;
  medium[2 * launch.medium_end + i] = class_steps[source];
}

// The place of the prime's first multiple in a piece, or NO_ROOT.
// Needs (column * class_step + rows) / prime < 2^19 + 2^13. The estimate's relative error is under
// 10 * 2^-24 (five roundings, and 2.5 ulp in the reciprocal), so the remainder is within 0.82 * prime of 0.
uint first_multiple(uint prime, uint class_step, uint root, uint column, ulong rows) {
  const float estimate = (float)column * (float)class_step + (float)rows;
  const uint quotient = as_uint(estimate * RECIPROCAL((float)prime) + 0x1.8p23f) - as_uint(0x1.8p23f);
  uint at = root - column * class_step - (uint)rows + quotient * prime;
  at = min(at, at + prime);
  return root == NO_ROOT ? NO_ROOT : min(at, at - prime);
}

void mark_if_inside(global uint* marks, uint at, uint count) {
  if (at < count) atomic_or(marks + at / 32, 1u << at % 32);
}

// As in the tile sieve, the least prime of 32 neighbours sets the number of turns.
void mark_segment(const struct Launch launch, global const struct Piece* pieces, uint piece_count,
                  global const uint4* moduli, global const uint4* class_steps, global const uint4* roots,
                  global uint* marks) {
  const uint id = get_global_id(0);
  for (uint i = launch.medium_end / kQuad + id; i < launch.large_end / kQuad; i += get_global_size(0)) {
    const uint4 prime = moduli[i], class_step = class_steps[i], root = roots[i];
    const uint4 stride = select(prime, (uint4)0, root == NO_ROOT);
    const uint least = moduli[i - id % 32].x;
#pragma unroll 1
    for (uint j = 0; j < piece_count; ++j) {
      const struct Piece piece = pieces[j];
      const ulong rows = piece.row - launch.origin_row;
      global uint* own = marks + piece.first_tile * (launch.tile_bits / 32);
      uint4 at = (uint4)(first_multiple(prime.x, class_step.x, root.x, piece.column, rows),
                         first_multiple(prime.y, class_step.y, root.y, piece.column, rows),
                         first_multiple(prime.z, class_step.z, root.z, piece.column, rows),
                         first_multiple(prime.w, class_step.w, root.w, piece.column, rows));
#pragma unroll 1
      for (uint reach = 0; reach < piece.count; reach += least, at += stride) {
        mark_if_inside(own, at.x, piece.count);
        mark_if_inside(own, at.y, piece.count);
        mark_if_inside(own, at.z, piece.count);
        mark_if_inside(own, at.w, piece.count);
      }
    }
  }
}

// Readies a launch: each medium prime's phase in each piece, and the large primes' marks. Global atomics
// bound it, not instructions, so it runs on few groups, beside another queue's arithmetic.
kernel void mark(const struct Launch launch, global const struct Piece* restrict pieces,
                 global const uint4* restrict moduli, global const uint4* restrict class_steps,
                 global const uint* restrict roots, global const uint* restrict medium,
                 global uint* restrict firsts, global uint* restrict marks, global uint* restrict stamps) {
  const uint id = get_global_id(0), stride = get_global_size(0);
  if (launch.first_piece + launch.pieces > launch.pieces_length || launch.large_end > launch.roots_length ||
      launch.large_end > launch.moduli_length || 3 * launch.medium_end > launch.medium_length ||
      launch.pieces * launch.medium_end > launch.firsts_length) {
    return;
  }
  pieces += launch.first_piece;
  for (uint j = 0; j < launch.pieces; ++j) {
    if (pieces[j].first_tile * launch.tile_bits + pieces[j].count > (ulong)launch.marks_length * 32) return;
  }
  if (id == 0) stamps[1] = stamps[0] + launch.serial;

  for (uint i = id; i < launch.medium_end; i += stride) {
    const uint m = medium[i], class_step = medium[2 * launch.medium_end + i], root = roots[i];
    const ulong half_unit = (1ul << 63) / m;
    for (uint j = 0; j < launch.pieces; ++j) {
      const ulong ahead = (ulong)pieces[j].column * class_step + (pieces[j].row - launch.origin_row);
      const uint hit = m - 1 - (ahead + (m - 1 - root)) % m;
      firsts[j * launch.medium_end + i] = (2 * hit + 1) * half_unit >> 32;
    }
  }
  // A segment at a time, because only so many marks fit the cache.
  for (uint first = 0, end = 0; first < launch.pieces; first = end) {
    const uint segment = pieces[first].first_tile / launch.segment_tiles;
    while (end < launch.pieces && pieces[end].first_tile / launch.segment_tiles == segment) ++end;
    mark_segment(launch, pieces + first, end - first, moduli, class_steps, (global const uint4*)roots, marks);
  }
}
