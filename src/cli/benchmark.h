// The benchmark's workloads, and their measurement through the same pipeline and audit as real work.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "daemon/scheduler.h"
#include "sources/endless_source.h"

namespace mfaktd {

// A queue of one bit level for the primes from `exponent` up. Long jobs never get past the first.
struct Workload {
  std::string_view name;
  u64 exponent = 0;
  int lo = 0;
  bool doubles = true;

  [[nodiscard]] Stage stage(NumberKind kind) const { return {{exponent, kind}, lo, lo + 1}; }
};

inline constexpr std::array kWorkloads{
    Workload{"wavefront", 147232741, 76},
    Workload{"next", 156130699, 78},
    Workload{"double-check", 66362159, 73},
    Workload{"small-exponent", 2000093, 67},
    Workload{"100M-digit", 332192831, 80},
    Workload{"billion-digit", 3321932899, 83},
    Workload{"100M", 100000007, 75},
    Workload{"300M", 300000007, 75},
    Workload{"500M", 500000003, 75},
    Workload{"900M", 900000011, 75},
    Workload{"1500M", 1500000001, 75},
    Workload{"1500M-queue", 1500000001, 73},
    Workload{"4000M", 4000000007, 75},
    Workload{"short-classes", 3321932899, 71},
    Workload{"short-jobs", 3321932899, 68},
    Workload{"wavefront-no-doubles", 147232741, 76, false},
    Workload{"100M-digit-no-doubles", 332192831, 80, false},
    Workload{"100M-no-doubles", 100000007, 75, false},
    Workload{"300M-no-doubles", 300000007, 75, false},
    Workload{"500M-no-doubles", 500000003, 75, false},
    Workload{"900M-no-doubles", 900000011, 75, false},
    Workload{"1500M-no-doubles", 1500000001, 75, false},
    Workload{"1500M-queue-no-doubles", 1500000001, 73, false},
    Workload{"4000M-no-doubles", 4000000007, 75, false},
};

// The value of --workloads: names parted by commas, or none for all. Throws UsageError.
std::vector<Workload> chosen_workloads(const std::string& names);

struct Measurement {
  double seconds = 0;
  double candidates_per_second = 0;
  double survivor_share = 0;
  std::string kernel;  // of the fastest device
  u32 sieve_limit = 0;
  Reading reading;  // the devices' mean power together, if all have a sensor, and their highest temperature
};

class Benchmark {
 public:
  Benchmark(const DeviceOptions& options, bool forms_allowed);

  // The steady rate by the wall clock, over about so many seconds once compiling and ramping up are over.
  // Nothing if no device is left. Throws Interrupted.
  std::optional<Measurement> measure(const Stage& first, double seconds);
  [[nodiscard]] const Fleet& fleet() { return scheduler_.fleet(); }

 private:
  bool run_for(double seconds);
  void read_sensors();
  [[nodiscard]] u128 swept();

  EndlessSource source_;
  Scheduler scheduler_;
  Throttle sampling_{std::chrono::milliseconds(100)};
  std::vector<Reading> readings_;
};

}  // namespace mfaktd
