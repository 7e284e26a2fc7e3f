// Which of a job's doublings to compile into its kernel. That gains up to 10% over an open kernel, which
// serves every exponent with as many squarings, but takes a compile of about half a second.
#pragma once

#include <optional>
#include <vector>

#include "engine/engine.h"
#include "engine/ladder.h"

namespace mfaktd::opencl {

// The ladder's first squarings, whose doublings a kernel is compiled for, and the open ones, whose doublings
// each launch gives.
struct SplitLadder {
  static constexpr u32 kAll = 64;

  SplitLadder(const Ladder& whole, u32 least_open);

  Ladder fixed;
  Ladder open;  // with the same start
};

// The kernel that suits a job best.
struct Unrolling {
  u64 exponent = 0;
  u32 open = 0;                // squarings; neighbours share the others
  bool repays_compile = true;  // otherwise it is used only if it is at hand
  double seconds = 0;          // of the exponent's coming jobs
};

// A long job gets a kernel of its own. Shorter ones share one if their exponents are near each other, and so
// have the same leading bits.
class Unroller {
 public:
  // A kernel must serve for so long to repay the host's time. A stage this long also repays a wait for it.
  static constexpr double kSecondsToRepay = 8;

  // `rate` is in candidates a second.
  void expect(std::span<const ComingJob> jobs, double rate);
  // Nothing for a short job that is not expected.
  [[nodiscard]] std::optional<Unrolling> unrolling_for(u64 exponent, double job_seconds) const;
  // The next kernel that is worth compiling, if it is needed within seconds of this exponent's last job.
  [[nodiscard]] std::optional<Unrolling> next_after(u64 exponent) const;

 private:
  std::vector<Unrolling> coming_;
  u32 differing_bits_ = 0;  // among the exponents that last shared a kernel
};

}  // namespace mfaktd::opencl
