#include "conformance/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <primesieve.hpp>
#include <stdexcept>

#include "search/gmp.h"

namespace mfaktd::conformance {
namespace {

u128 smallest_candidate(const Batch& batch) { return batch.number.candidate(batch.work.least_k()); }

std::string depth_breach(const Batch& batch, u32 used) {
  const u128 smallest = smallest_candidate(batch);
  const bool allowed = used < smallest && (used == 0 || used >= kMinSieveLimit);
  const bool obeyed = batch.sieve_limit == 0 || batch.sieve_limit >= smallest || used == batch.sieve_limit;
  if (allowed && obeyed) return "";
  return fmt::format("sieved to {} when asked for {}; the smallest q is {}", used, batch.sieve_limit,
                     smallest);
}

// `sample` is null if the engine did not report the survivor.
std::string sample_breach(const Batch& batch, u128 window, bool inverse, u128 k, const u128* sample) {
  const u128 q = batch.number.candidate(k);
  const auto p = static_cast<i64>(batch.number.exponent);
  const u128 residue = power_of_two_mod(inverse ? -p : p, q);
  const u128 distance = std::min(residue, q - residue);
  if (sample == nullptr) return distance > window ? "" : fmt::format("q = {} was missed", q);
  if (*sample != residue) return fmt::format("q = {} has the residue {}, not {}", q, residue, *sample);
  if (distance > std::max(2 * window, power_of_two(36))) {
    return fmt::format("q = {} is far outside the window", q);
  }
  return "";
}

std::string survivors_breach(const Batch& batch, const Findings& findings, bool residues) {
  std::map<u128, u128> samples;
  for (const Sample& sample : findings.samples) {
    if (!samples.emplace(sample.k, sample.residue).second) return fmt::format("k = {} came twice", sample.k);
  }
  u64 covered = 0;
  u64 tested = 0;
  for (const KRun& run : batch.work.runs) {
    const u64 first_point = std::exchange(covered, covered + run.count);
    const std::vector<bool> survives = reference_survivors(batch.number, run, findings.sieve_limit);
    for (u64 i = 0; i < run.count; ++i) {
      if (!survives[i]) continue;
      ++tested;
      const auto sample = samples.extract(run.k(i));
      const bool is_in_spot = batch.spots.holds(first_point + i);
      if (!sample && !residues && !is_in_spot) continue;
      std::string breach = sample_breach(batch, is_in_spot ? batch.spot_window() : batch.window,
                                         findings.inverse, run.k(i), sample ? &sample.mapped() : nullptr);
      if (!breach.empty()) return breach;
    }
  }
  if (!samples.empty()) return fmt::format("k = {} is no survivor of the batch", samples.begin()->first);
  if (findings.covered != covered) return fmt::format("covered {} of {}", findings.covered, covered);
  if (findings.tested != tested) return fmt::format("tested {} of {} survivors", findings.tested, tested);
  return "";
}

}  // namespace

std::vector<bool> reference_survivors(const Number& number, const KRun& run, u32 limit) {
  std::vector<bool> survives(run.count, true);
  if (run.count == 0 || limit < 13) return survives;
  const mpz_class step = to_mpz(u128{2} * number.exponent * kClassModulus);
  mpz_class inverse;
  std::vector<u64> primes;
  primesieve::generate_primes(13, limit, &primes);
  for (const u64 prime : primes) {
    if (mpz_invert(inverse.get_mpz_t(), step.get_mpz_t(), to_mpz(prime).get_mpz_t()) == 0) continue;
    const auto lacking = static_cast<u64>(prime - number.candidate(run.first) % prime);
    for (u64 i = lacking * static_cast<u64>(to_u128(inverse)) % prime; i < run.count; i += prime)
      survives[i] = false;
  }
  return survives;
}

std::string contract_breach(const Batch& batch, const Findings& findings, bool residues) {
  std::string breach =
      findings.id == batch.id ? depth_breach(batch, findings.sieve_limit) : "the id is wrong";
  if (breach.empty()) breach = survivors_breach(batch, findings, residues);
  if (breach.empty()) return breach;
  return fmt::format("{} on {} from k = {} ({} k-runs, the first of {}), sieved to {}: {}", batch.kernel,
                     batch.number.name(), batch.work.runs.front().first, batch.work.runs.size(),
                     batch.work.runs.front().count, findings.sieve_limit, breach);
}

Spots spot_at(u64 first, u64 count) {
  return {.window = kEveryResidue, .length = count, .stratum_bits = 63, .addend = 2 * first};
}

void scatter_spots(Batch& batch, Random& random) {
  const u128 window = random() % 2 == 0 ? kEveryResidue : smallest_candidate(batch) / 8;
  const auto stratum_bits = static_cast<u32>(std::max(bit_length(batch.work.size()) - 5, 6));
  batch.spots = {window, 1 + random() % (u64{1} << (stratum_bits - 3)), stratum_bits, random(), random()};
}

u64 random_exponent(int bits, Random& random) {
  while (true) {
    const u64 p = random() >> (64 - bits) | u64{1} << (bits - 1) | 1;
    if (is_prime(p)) return p;
  }
}

KRun run_below(const Number& number, u128 near, int bits, u64 count) {
  const u128 lowest = number.last_k_below(bits - 1) + 1;
  for (u128 k = std::min(near / 2 / number.exponent, number.last_k_below(bits)); k >= lowest; --k) {
    if (!ClassSet(number).holds(k)) continue;
    const u128 before = std::min<u128>(count - 1, (k - lowest) / kClassModulus);
    return {k - before * kClassModulus, static_cast<u64>(before + 1)};
  }
  return {};
}

Batch wavefront_batch(const std::string& kernel, u64 count, const Number& number) {
  const KRun run = run_below(number, power_of_two(77), 77, count);
  return {.number = number,
          .kernel = kernel,
          .work = {.runs = {run}},
          .window = power_of_two(68),
          .spots = spot_at(count - 1000, 1000)};
}

u64 exponent_for(int bits, int patch_bits) {
  u64 exponent = floor_sqrt(power_of_two(bits - 1 - patch_bits));
  while (!is_prime(exponent)) --exponent;
  return exponent;
}

Batch batch_of(const Orbits& orbits, u64 first_row, u64 rows, u32 sieve_limit) {
  return {.number = orbits.number(),
          .work = {.form_rows = FormRows::of(orbits, {first_row, first_row + rows})},
          .window = kEveryResidue,
          .sieve_limit = sieve_limit};
}

Batch batch_of(const Patches& patches, u64 patch, u64 first_row, u64 rows, u32 sieve_limit) {
  const u128 first = u128{patch} * patches.rows() + first_row;
  return {.number = patches.number(),
          .work = {.form_rows = FormRows::of(patches, {first, first + rows})},
          .window = kEveryResidue,
          .sieve_limit = sieve_limit};
}

Batch random_batch(int bits, Random& random) {
  const auto up_to = [&](u64 most) { return 1 + random() % most; };
  const int exponent_bits = 1 + static_cast<int>(up_to(std::min(kMaxExponentBits, bits - 20) - 1));
  Batch batch{.id = random(),
              .number = {random_exponent(exponent_bits, random),
                         up_to(2) == 1 ? NumberKind::kMersenne : NumberKind::kWagstaff},
              .window = power_of_two(bits - static_cast<int>(up_to(8))) + up_to(1000),
              .sieve_limit = static_cast<u32>(kMinSieveLimit - 1 + up_to(u64{1} << up_to(17)))};
  // Each k-run ends in the class below the last one's, so they are disjoint.
  u128 near = power_of_two(bits) - (u128{random()} << 32 | random() >> 32) % power_of_two(bits - 2);
  for (u64 runs = up_to(4); runs > 0; --runs) {
    batch.work.runs.push_back(run_below(batch.number, near, bits, up_to(u64{1} << up_to(11))));
    near = batch.number.candidate(batch.work.runs.back().last() - 1);
  }
  scatter_spots(batch, random);
  return batch;
}

std::string kernel_for(const Engine& engine, const Batch& batch) {
  for (const KernelInfo& kernel : engine.kernels()) {
    if (batch.work.least_k() > batch.number.last_k_below(kernel.min_bits) &&
        batch.work.greatest_k() <= batch.number.last_k_below(kernel.max_bits)) {
      return kernel.name;
    }
  }
  throw std::runtime_error(fmt::format("no kernel takes the batch from q = {}", smallest_candidate(batch)));
}

}  // namespace mfaktd::conformance
