#include "engine/opencl/arithmetic/unrolling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace mfaktd::opencl {
namespace {

// Short jobs whose exponents have the same leading bits. The first power stands for about six bits, and under
// eight fixed squarings gain little.
struct Neighbours {
  static constexpr int kFewestSharedBits = 14;

  u64 least = ~u64{0};
  u64 greatest = 0;
  double jobs = 0;
  double seconds = 0;

  static u32 most_differing_bits(u64 exponent) {
    return std::max(bit_length(exponent) - kFewestSharedBits, 0);
  }

  // Each further open squaring loses about 0.1%, and halves the compiles, which idle an NVIDIA card for
  // about 0.5 s a block of exponents. The sum is least at about four minutes a block. A few exponents may be
  // close by chance, so their spacing is taken to be at least the mean gap between primes.
  [[nodiscard]] double differing_bits() const {
    constexpr double kSecondsAKernel = 240;
    const double span =
        std::max(static_cast<double>(greatest - least), jobs * std::log(static_cast<double>(least)));
    return std::min<double>(std::log2(span * kSecondsAKernel / seconds), most_differing_bits(least));
  }
};

// Equal for exponents that differ only in so many low bits.
std::pair<u64, u32> block_of(u64 exponent, u32 bits) { return {exponent >> bits, bits}; }
std::pair<u64, u32> block_of(const Unrolling& unrolling) {
  return block_of(unrolling.exponent, unrolling.open);
}

}  // namespace

// A squaring that merges doublings needs an undoubled one after it. An open one cannot promise that, so the
// last before them must not double.
SplitLadder::SplitLadder(const Ladder& whole, u32 least_open) {
  u32 count = least_open;
  while (count > 0 && count < whole.squarings && whole.doubles(count)) ++count;
  if (count >= whole.squarings) {
    open = whole;
    return;
  }
  fixed = {whole.start, whole.squarings - count, whole.exponent_bits >> count};
  open = {whole.start, count, whole.exponent_bits % (u64{1} << count)};
}

void Unroller::expect(std::span<const ComingJob> jobs, double rate) {
  const auto widest_block = [](u64 exponent) {
    return block_of(exponent, Neighbours::most_differing_bits(exponent));
  };
  std::map<u64, double> seconds_of;
  for (const auto& [exponent, size] : jobs) seconds_of[exponent] += size / rate;
  std::map<std::pair<u64, u32>, Neighbours> groups;
  for (const auto& [exponent, seconds] : seconds_of) {
    if (seconds > kSecondsToRepay) continue;
    Neighbours& its = groups[widest_block(exponent)];
    its = {std::min(its.least, exponent), std::max(its.greatest, exponent), its.jobs + 1,
           its.seconds + seconds};
  }

  coming_.clear();
  std::map<std::pair<u64, u32>, double> served;  // seconds, by kernel
  bool is_first_to_share = true;
  for (const ComingJob& job : jobs) {
    const auto found = seconds_of.extract(job.exponent);
    if (!found) continue;
    Unrolling& its = coming_.emplace_back(Unrolling{.exponent = job.exponent, .seconds = found.mapped()});
    if (found.mapped() <= kSecondsToRepay) {
      // The gaps between primes make the best number noisy, and each change costs a compile.
      const double bits = groups[widest_block(job.exponent)].differing_bits();
      its.open =
          std::abs(bits - differing_bits_) <= 1.5 ? differing_bits_ : static_cast<u32>(std::lround(bits));
      if (std::exchange(is_first_to_share, false)) differing_bits_ = its.open;
    }
    served[block_of(its)] += found.mapped();
  }
  for (Unrolling& each : coming_) each.repays_compile = served[block_of(each)] > kSecondsToRepay;
}

std::optional<Unrolling> Unroller::unrolling_for(u64 exponent, double job_seconds) const {
  if (job_seconds > kSecondsToRepay) return Unrolling{exponent};
  const auto found = std::ranges::find(coming_, exponent, &Unrolling::exponent);
  return found != coming_.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Unrolling> Unroller::next_after(u64 exponent) const {
  const auto current = std::ranges::find(coming_, exponent, &Unrolling::exponent);
  if (current == coming_.end()) return std::nullopt;
  double between = 0;  // seconds
  for (auto next = current + 1; next != coming_.end() && between < kSecondsToRepay; ++next) {
    if (next->repays_compile && block_of(*next) != block_of(*current)) return *next;
    between += next->seconds;
  }
  return std::nullopt;
}

}  // namespace mfaktd::opencl
