#include "engine/cpu/methods/method.h"

namespace mfaktd::cpu {
namespace {

// The kernels leave powers between -q and 3q, which need no division.
u128 residue_of(i128 power, u128 q) {
  const auto less = [](u128 n, u128 step) {
    return n - (step & ~static_cast<u128>(static_cast<i128>(n - step) >> 127));
  };
  const u128 quick = less(less(static_cast<u128>(power) + q, 2 * q), q);
  const auto modulus = static_cast<i128>(q);
  return quick < q ? quick : (power % modulus + modulus) % modulus;
}

}  // namespace

// Survivors are tested in groups, and only a group that meets a spot gets the spot's window. The groups start
// where they would without spots, so a spot's survivors use the same vector lanes as they otherwise would.
void Sweep::test(Survivors survivors, std::span<const u32> spotted, Findings& findings) const {
  constexpr size_t kGroup = 128;
  const FormRows& rows = batch.work.form_rows;
  findings.tested += survivors.indexes.size();
  std::vector<Hit> hits;
  auto spot = spotted.begin();
  for (std::span rest = survivors.indexes; !rest.empty(); rest = rest.subspan(survivors.indexes.size())) {
    const auto next = std::ranges::lower_bound(spotted, rest.front());
    const size_t before_spot = next == spotted.end()
                                   ? rest.size()
                                   : (std::ranges::lower_bound(rest, *next) - rest.begin()) / kGroup * kGroup;
    survivors.indexes = rest.first(before_spot > 0 ? before_spot : std::min(kGroup, rest.size()));
    survivors.window =
        std::min(before_spot > 0 ? batch.window : batch.spot_window(), power_of_two(survivors.bits));
    hits.clear();
    if (before_spot == 0) hits.reserve(kGroup);
    kernel.test(survivors, hits);
    for (const Hit& hit : hits) {
      const u128 q = survivors.candidate(hit.index);
      const u128 residue = residue_of(hit.power, q);
      while (spot != spotted.end() && *spot < hit.index) ++spot;
      if (!batch.wants(residue, q, spot != spotted.end() && *spot == hit.index)) continue;
      // A form's sieve leaves a margin around its range.
      const u128 k = batch.number.k_of(q);
      if (rows.form == Form::kNone || (rows.least_k <= k && k <= rows.greatest_k))
        findings.samples.push_back({k, residue});
    }
  }
}

}  // namespace mfaktd::cpu
