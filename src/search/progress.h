// All that is known of a stage so far: what a checkpoint stores, and what a result is made from.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "search/form.h"
#include "search/intervals.h"
#include "search/stage.h"

namespace mfaktd {

// The last three differ only in how they search the levels with small patches; see Forms.
enum class SpaceKind : u8 { kClasses, kForms, kSmallForms, kOrbits };

// The audit samples of one form in some work.
struct SampleCount {
  double expected = 0;
  u64 found = 0;

  friend bool operator==(const SampleCount&, const SampleCount&) = default;
};
using FormCounts = std::array<SampleCount, kAllForms.size()>;

// Work that is swept but has not passed the audit's count, with the evidence so far.
struct HeldWork {
  Interval indexes;
  u128 rarity = 0;          // of the window that was counted
  std::string device;       // its id
  std::string fingerprint;  // of all that did the work; only the same can add to the evidence
  std::vector<std::string> kernels;
  std::vector<FormCounts> counts;  // of each chunk, in order
  std::string audit;               // its own encoded record

  friend bool operator==(const HeldWork&, const HeldWork&) = default;
};

struct Progress {
  Stage stage;
  IntervalSet done;                  // indexes (see SearchSpace) that are searched and audited, or imported
  IntervalSet imported;              // the part of `done` taken unaudited from a peer's checkpoint
  std::set<u128> factors;            // prime and inside the stage's range
  u64 milliseconds = 0;              // working time
  std::vector<std::string> kernels;  // those that did the work, in order of first use
  std::string audit;                 // the encoded audit record: printable ASCII, one line, under 60 KiB
  SpaceKind space = SpaceKind::kClasses;  // that numbers the indexes
  std::set<u128> known;                   // those of the factors that the work line names; not stored
  std::vector<HeldWork> held;

  [[nodiscard]] bool has_new_factor() const { return factors.size() > known.size(); }

  friend bool operator==(const Progress&, const Progress&) = default;
};

}  // namespace mfaktd
