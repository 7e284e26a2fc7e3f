#include "search/inspection.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "search/bisect.h"
#include "search/montgomery.h"

namespace mfaktd {
namespace {

std::string flaw_in_residue(const Number& number, const Sample& sample, bool inverse) {
  const u128 q = number.candidate(sample.k);
  const i64 exponent = static_cast<i64>(number.exponent) * (inverse ? -1 : 1);
  const u128 right = power_of_two_mod(exponent, q);
  return sample.residue == right
             ? ""
             : fmt::format("it gave 2^{} mod {} as {}, not {}", exponent, q, sample.residue, right);
}

const Sample* find_sample(std::span<const Sample> sorted, u128 k) {
  if (sorted.empty()) return nullptr;
  const Sample* const found = last_up_to(sorted, k, &Sample::k);
  return found->k == k ? found : nullptr;
}

// A candidate that has no sample must be composite, or have a residue outside the window. GMP confirms each
// flaw. The samples are sorted.
std::string flaw_in_spots(const Batch& batch, std::span<const Sample> samples, bool inverse,
                          std::vector<u128>& reported) {
  const bool is_all_due = batch.window >= window_for(batch, kLeastRarity);
  const Number& number = batch.number;
  const Interval whole{0, batch.work.size()};
  const std::vector<u128> ks = batch.work.list(is_all_due ? std::vector{whole} : batch.spots.among(whole));
  std::vector<const Sample*> their_samples;
  std::vector<u128> unreported;
  their_samples.reserve(ks.size());
  reported.reserve(ks.size());
  unreported.reserve(ks.size());
  for (const u128 k : ks) {
    const Sample* const sample = find_sample(samples, k);
    if (sample != nullptr) their_samples.push_back(sample);
    (sample != nullptr ? reported : unreported).push_back(number.candidate(k));
  }
  const i128 exponent = i128{number.exponent} * (inverse ? -1 : 1);
  const std::vector<u128> powers = powers_of_two_mod([&](u128 /*q*/) { return exponent; }, reported);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    if (their_samples[i]->residue == powers[i]) continue;
    if (std::string flaw = flaw_in_residue(number, *their_samples[i], inverse); !flaw.empty()) return flaw;
  }
  drop_composites(unreported);
  for (const u128 q : unreported) {
    if ((is_all_due || sample_for(number, number.k_of(q), inverse).distance <= batch.spot_window()) &&
        is_prime(q))
      return fmt::format("the prime {} was not tested", q);
  }
  return "";
}

// Why a prime is not one of the work's; empty if it is. The count alone could not show a search of the wrong
// coset, which has as many primes.
std::string flaw_in_origin(const FormRows& rows, u128 q) {
  if (!has_power_character(rows.number.kind, rows.form, q))
    return fmt::format("it tested the prime {}, which lacks the power character of {}", q,
                       name_of(rows.form));
  const std::optional<u128> row = rows.locate(q);
  return row && rows.rows.holds(*row) ? ""
                                      : fmt::format("it reported the prime {}, which it was not given", q);
}

// The engines and the spots take an orbit's points from the same list of offsets. So now and then one orbit
// is held to the patches that it stands for, which need no list. On average that takes an estimated 40
// microseconds a batch.
std::string flaw_in_offsets(const Batch& batch) {
  constexpr u64 kRowsSearched = 32;
  const FormRows& rows = batch.work.form_rows;
  if (!rows.by_orbits || batch.spots.multiplier % (1 + rows.points() / 500) != 0) return "";
  const Orbits orbits = rows.orbits();
  const Patches patches = rows.patches();
  const u64 rows_a_point = patches.rows() * shape_of(rows.form, rows.number.kind).cosets.size();
  const auto sum_of = [](const FormRows& some) {
    const std::vector<u128> ks = Work{.form_rows = some}.list();
    return std::accumulate(ks.begin(), ks.end(), u128{0});
  };
  for (const auto [row, origin] :
       orbits.in_rows(static_cast<u64>(rows.rows.begin),
                      static_cast<u64>(std::min<u128>(rows.rows.size(), kRowsSearched)))) {
    if (orbits.has_mirror(origin)) continue;
    u128 in_patches = 0;
    for (const u128 t : orbits.conic_points_of(origin))
      in_patches += sum_of(FormRows::of(patches, {t * rows_a_point, (t + 1) * rows_a_point}));
    return in_patches == sum_of(FormRows::of(orbits, {row, row + 1}))
               ? ""
               : fmt::format("the orbit in row {} does not hold the candidates of its patches", row);
  }
  return "";
}

std::string flaw_in_counts(const Batch& batch, const Findings& findings) {
  if (findings.id != batch.id) return "its findings belong to another batch";
  if (!findings.flaw.empty()) return findings.flaw;
  const u64 candidates = batch.work.size();
  if (findings.covered != candidates) {
    return fmt::format("it swept {} candidates of {}", findings.covered, candidates);
  }
  if (findings.tested > candidates || findings.samples.size() > findings.tested) {
    return fmt::format("it reported {} residues from {} tests of {} candidates", findings.samples.size(),
                       findings.tested, candidates);
  }
  return {};
}

}  // namespace

Inspection inspect(const Batch& batch, const Findings& findings, u128 rarity) {
  if (std::string flaw = flaw_in_counts(batch, findings); !flaw.empty()) return {flaw};
  if (std::string flaw = flaw_in_offsets(batch); !flaw.empty()) return {flaw};
  std::vector<Sample> samples = findings.samples;
  if (!std::ranges::is_sorted(samples)) std::ranges::sort(samples);
  const Number& number = batch.number;
  const bool has_form = batch.work.form() != Form::kNone;
  const auto is_repeat = [&](const Sample& one, const Sample& other) {
    return one.k == other.k &&
           (!has_form || one.residue != other.residue || is_prime(number.candidate(one.k)));
  };
  if (const auto twice = std::ranges::adjacent_find(samples, is_repeat); twice != samples.end()) {
    return {fmt::format("it reported k = {} twice", twice->k)};
  }
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());

  const auto is_member = batch.work.membership();
  Inspection result;
  std::vector<u128> primes;  // probable ones in the window, rising
  const auto sample_of = [&](const Sample& each) {
    const u128 q = number.candidate(each.k);
    return AuditSample{each.k, each.residue < q ? std::min(each.residue, q - each.residue) : 0,
                       findings.inverse};
  };
  std::vector<const Sample*> near_zero;
  for (const Sample& each : samples) {
    if (!is_member(each.k)) return {fmt::format("it reported k = {}, which it was not given", each.k)};
    const AuditSample sample = sample_of(each);
    const bool is_in_window = sample.in_window(number, rarity);
    if (is_in_window) primes.push_back(number.candidate(each.k));
    if (is_in_window || sample.distance <= 1) near_zero.push_back(&each);
  }
  drop_composites(primes);
  for (const Sample* const pointer : near_zero) {
    const Sample& each = *pointer;
    const u128 q = number.candidate(each.k);
    const AuditSample sample = sample_of(each);
    if (sample.distance > 1 && !std::ranges::binary_search(primes, q)) continue;
    if (std::string flaw = flaw_in_residue(number, each, findings.inverse); !flaw.empty()) return {flaw};
    if (sample.distance <= 1) {
      if (is_prime_factor(number, q)) result.factors.push_back(q);
    } else if (std::string flaw = has_form ? flaw_in_origin(batch.work.form_rows, q) : ""; flaw.empty()) {
      result.samples.push_back(sample);
    } else if (is_prime(q)) {
      return {flaw};
    }
  }
  result.flaw = flaw_in_spots(batch, samples, findings.inverse, result.spot_checked);
  return result;
}

// A window that takes in every residue shows the most primes for the host's time, but no fault in the
// kernel's test of the window. So one batch in eight gets the widest window that every kernel still has to
// test.
void place_spots(Batch& batch, double share, Random& random) {
  const u128 window = random() % 8 == 0 ? window_for(batch, 32) : kEveryResidue;
  batch.spots = Spots::at_random(batch.work.size(), share, window, random);
}

void place_streamed_spots(Batch& batch, double share, Random& random) {
  constexpr u64 kShortest = 64;
  batch.spots = Spots::at_random(batch.work.size(), share, kEveryResidue, random, kShortest);
}

u128 window_for(const Batch& batch, u128 rarity) {
  return std::max<u128>(1, batch.number.candidate(batch.work.greatest_k()) / rarity);
}

}  // namespace mfaktd
