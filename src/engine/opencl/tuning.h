// Chooses a device's shape and the order of its kernels by measuring them, and keeps the choice.
#pragma once

#include "engine/opencl/runner.h"

namespace mfaktd::opencl {

struct Tuning {
  Shape shape;
  std::vector<std::string> kernels;  // fastest first
  double rate = 0;                   // candidates a second at the wavefront; 0 if nothing was measured
};

// The kept tuning, or else a new one. Leaves the runner in any shape.
Tuning tuning_for(Runner& runner, const Options& options);

}  // namespace mfaktd::opencl
