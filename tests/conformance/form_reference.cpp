// The forms' part of the contract. Which composites a sieve strikes is left to the engine.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "conformance/reference.h"

namespace mfaktd::conformance {
namespace {

// The number of points at which each k is a candidate, or a sample.
using Counts = std::map<u128, u64>;

std::string samples_breach(const Batch& batch, const Findings& findings) {
  Counts sampled;
  Counts spotted;
  for (const u128 k : batch.work.list(batch.spots.among({0, batch.work.size()}))) ++spotted[k];
  const auto window_of = [&](u128 k) { return spotted.contains(k) ? batch.spot_window() : batch.window; };
  Counts listed;
  for (const u128 k : batch.work.list()) ++listed[k];
  const auto p = static_cast<i64>(batch.number.exponent);
  const auto residue_of = [&](u128 q) { return power_of_two_mod(findings.inverse ? -p : p, q); };
  const auto distance_of = [](u128 residue, u128 q) { return std::min(residue, q - residue); };
  for (const Sample& sample : findings.samples) {
    const u128 q = batch.number.candidate(sample.k);
    if (++sampled[sample.k] > listed[sample.k]) return fmt::format("q = {} is at fewer points", q);
    if (sample.residue != residue_of(q)) return fmt::format("q = {} has the wrong residue", q);
    if (distance_of(sample.residue, q) > std::max(2 * window_of(sample.k), power_of_two(36))) {
      return fmt::format("q = {} is far outside the window", q);
    }
  }
  for (const auto& [k, points] : listed) {
    const u128 q = batch.number.candidate(k);
    if (!sampled.contains(k) && is_prime(q) && distance_of(residue_of(q), q) <= window_of(k)) {
      return fmt::format("the prime {} was missed", q);
    }
  }
  return findings.tested < findings.samples.size() ? "there are more samples than tests" : "";
}

std::string first_breach(const Batch& batch, const Findings& findings) {
  if (findings.id != batch.id) return "the id is wrong";
  if (findings.covered != batch.work.size()) {
    return fmt::format("covered {} of {}", findings.covered, batch.work.size());
  }
  if (findings.sieve_limit < kMinSieveLimit ||
      (batch.sieve_limit != 0 && findings.sieve_limit > batch.sieve_limit)) {
    return fmt::format("sieved to {} when asked for {}", findings.sieve_limit, batch.sieve_limit);
  }
  return samples_breach(batch, findings);
}

}  // namespace

std::string form_breach(const Batch& batch, const Findings& findings) {
  std::string breach = first_breach(batch, findings);
  if (breach.empty()) return breach;
  const FormRows& work = batch.work.form_rows;
  return fmt::format("{} on {}, {} at {} bits, {} rows from {}, sieved to {}: {}", batch.kernel,
                     batch.number.name(), name_of(work.form), work.bits, work.rows.size(), work.rows.begin,
                     findings.sieve_limit, breach);
}

}  // namespace mfaktd::conformance
