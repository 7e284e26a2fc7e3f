// What an engine should find, worked out plainly with GMP, and inputs to try it on.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "search/classes.h"
#include "search/patches.h"

namespace mfaktd::conformance {

// Whether each candidate has no prime factor from 13 to the limit.
std::vector<bool> reference_survivors(const Number& number, const KRun& run, u32 limit);

// The first way in which the findings break the engine's contract, or nothing. Unless `residues`, samples are
// checked only for being true, not for being complete outside the spots, which saves a modular power for each
// survivor.
std::string contract_breach(const Batch& batch, const Findings& findings, bool residues = true);

// The same for work in a form.
std::string form_breach(const Batch& batch, const Findings& findings);

// One spot, in which every survivor is to be reported.
Spots spot_at(u64 first, u64 count);
// Many short ones, by a window that takes in every residue or about a quarter.
void scatter_spots(Batch& batch, Random& random);

u64 random_exponent(int bits, Random& random);

// A prime for which N / p^2 is from 2^patch_bits to a little more, in the level N < q < 2^bits.
u64 exponent_for(int bits, int patch_bits);

// Up to `count` candidates of a needed class, with `bits` bits, ending at or soon below `near`.
// Empty if there are none.
KRun run_below(const Number& number, u128 near, int bits, u64 count);

// The last `count` candidates of a class below 2^77, with a spot at their end.
Batch wavefront_batch(const std::string& kernel, u64 count, const Number& number = {147232741});

// Every survivor of these rows is to be reported. They are counted from the first row of `patch`.
Batch batch_of(const Patches& patches, u64 patch, u64 first_row, u64 rows, u32 sieve_limit = 2000);
Batch batch_of(const Orbits& orbits, u64 first_row, u64 rows, u32 sieve_limit = 2000);

// Either form, any exponent, a few k-runs of `bits` bits, spots, and a random window and depth. It names no
// kernel. Needs bits >= 24.
Batch random_batch(int bits, Random& random);

// The first kernel that takes every candidate of the batch. Throws if there is none.
std::string kernel_for(const Engine& engine, const Batch& batch);

}  // namespace mfaktd::conformance
