// What an engine is asked, and what it answers.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "search/spots.h"
#include "search/work.h"

namespace mfaktd {

// A window that takes in every survivor of the sieve.
constexpr u128 kEveryResidue = power_of_two(kMaxFactorBits);
// Engines sieve at least this deep or not at all.
constexpr u32 kMinSieveLimit = 256;
// A limit that asks for no sieve. Only the classes can do without.
constexpr u32 kUnsieved = 1;

struct Batch {
  u64 id = 0;
  Number number;
  // A name from Engine::kernels(). Every candidate must be in that kernel's range.
  std::string kernel;
  Work work;
  // A survivor is reported if its residue is within this distance of 0 modulo q. At least 1, which takes
  // in the factors of both forms (residue 1 or -1).
  u128 window = 1;
  // The size of the whole job. The engine decides from this, not from the batch's size, whether to compile
  // for the exponent and how deep to sieve. So a short check runs the same code as the work.
  double job_size = 0;
  // Strike the multiples of the primes from 13 up to this (kMinSieveLimit or more); 0 leaves the depth to
  // the engine. Either way it stays below the batch's smallest candidate, so no prime is ever struck. A
  // form's sieve also takes the primes below 13, and may leave a few multiples.
  u32 sieve_limit = 0;
  // No candidate that this kernel gets from the job has fewer bits. The ladder is chosen from this, so that
  // it too is the same for the check and the work.
  int least_bits = kMaxFactorBits;
  Spots spots;         // of the work's points
  std::string method;  // a name from Engine::methods(), for a check; empty for the one that suits the work
  // If set, a residue outside the spots is wanted only if it is also within q / rarity of 0, or is 1 or -1. A
  // batch has one window for all its bit levels, so this spares the host most residues of the lower ones.
  u128 rarity = 0;

  [[nodiscard]] u128 spot_window() const { return std::max(window, spots.window); }
  [[nodiscard]] bool wants(u128 residue, u128 q, bool is_in_spot) const {
    const u128 distance = std::min(residue, q - residue);
    if (distance > (is_in_spot ? spot_window() : window)) return false;
    return is_in_spot || rarity == 0 || distance <= 1 || distance <= q / rarity;
  }
};

struct Sample {
  u128 k = 0;
  u128 residue = 0;  // in [0, q)

  friend auto operator<=>(const Sample&, const Sample&) = default;
};

struct Findings {
  u64 id = 0;            // the batch's
  bool inverse = false;  // residues are 2^-p mod q, not 2^p mod q
  // Each survivor in its window once (a composite: once for each of its points), in any order. A kernel that
  // compares only the top bits may add some from outside: up to twice the window, or 2^36, whichever is more.
  std::vector<Sample> samples;
  u64 covered = 0;      // of Work::size(), counted by the code that swept them
  u64 tested = 0;       // survivors of the sieve
  u32 sieve_limit = 0;  // the depth used; 0 if the batch was not sieved
  std::string flaw;     // how the engine itself saw the device go wrong; if set, only the id counts
};

}  // namespace mfaktd
