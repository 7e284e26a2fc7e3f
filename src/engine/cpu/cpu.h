// The native engine, which needs no OpenCL driver.
#pragma once

#include <memory>

#include "engine/engine.h"

namespace mfaktd::cpu {

struct Options {
  int threads = 0;  // 0 takes every processor that the process may use
  bool low_priority = true;
};

// Starts the threads, in well under a millisecond each. They inherit the caller's signal mask.
std::unique_ptr<Engine> open_engine(const Options& options);

}  // namespace mfaktd::cpu
