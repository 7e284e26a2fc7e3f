// The interface of every device: batches in, findings out.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "search/batch.h"

namespace mfaktd {

// One arithmetic, valid for 2^min_bits < q < 2^max_bits and every supported exponent.
struct KernelInfo {
  std::string name;  // no blanks: it goes into results
  int min_bits = 0;
  int max_bits = 0;
};

// One way to sieve. Of an engine's methods, one takes the classes, one the orbits, and one patches of any
// size.
struct MethodInfo {
  std::string name;
  WorkKind takes = WorkKind::kClasses;
  u64 most_points = ~u64{0};  // of a patch
};

// A job that an engine is working on, or will be given later.
struct ComingJob {
  static constexpr std::size_t kMostListed = 512;

  u64 exponent = 0;
  double size = 0;  // as Batch::job_size
};

// The speed of one part of an engine running alone.
struct PartRate {
  std::string part;  // "tile sieve"
  double per_second = 0;
  std::string unit;  // "candidates", "tests" or "bytes"
};

// What an engine has chosen for its device, in words and figures that name no user, host or path.
struct EngineSetup {
  double tuned_rate = 0;  // candidates a second in the tuning's trials; 0 if there were none, or none passed
  std::map<std::string, double> kernel_rates;  // of the kernels that were timed against each other
  std::vector<std::string> choices;            // "tile_bits=262144"
  std::string tuning_flaw;                     // the first trial that gave a wrong answer, and how
  bool is_tuning_kept = false;                 // in the cache
};

// Used from one thread. Any call may throw, and a driver may crash or hang inside it: the engine is then
// unusable, and its unfinished batches are to be redone elsewhere. A wrong answer from the device is never
// thrown, since it would pass for a crash. It comes back in the findings, for inspect() to judge.
class Engine {
 public:
  virtual ~Engine() = default;

  // Fastest first, where ranges overlap. Together they cover 2^1 to 2^96.
  [[nodiscard]] virtual std::vector<KernelInfo> kernels() const = 0;
  [[nodiscard]] virtual std::vector<MethodInfo> methods() const = 0;

  // Names the jobs from the next batch's on, in order, so that kernels can be compiled for them meanwhile. A
  // list that is shorter than ComingJob::kMostListed is all that is known.
  virtual void expect(std::span<const ComingJob> /*jobs*/) {}
  // Queues the batch. This may compile a kernel. Two or three batches in flight keep a device busy.
  virtual void submit(Batch batch) = 0;
  // Drives the work, sleeping rather than spinning, until the oldest batch is done or the time is up.
  virtual std::optional<Findings> collect(std::chrono::milliseconds patience) = 0;
  // Times each part on these batches, which stand for so many candidates. Needs no batch in flight.
  virtual std::vector<PartRate> measure_parts(std::span<const Batch> batches, double candidates) = 0;

  [[nodiscard]] virtual EngineSetup setup() const { return {}; }

  // Needs no other batch in flight.
  Findings run(Batch batch) {
    submit(std::move(batch));
    while (true) {
      if (auto findings = collect(std::chrono::seconds(1))) return std::move(*findings);
    }
  }
};

}  // namespace mfaktd
