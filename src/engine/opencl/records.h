// The kernels' records, as C++ types.
#pragma once

#include "search/batch.h"

namespace mfaktd::opencl {

using uint = u32;
using ulong = u64;
static_assert(sizeof(long) == 8, "OpenCL's long has 64 bits");

#include "layout.h"

static_assert(u64{kProbeWords} * 32 == kMaxProbeLength);

}  // namespace mfaktd::opencl
