// The kernels' records, as C++ types.
#pragma once

#include <cstddef>

#include "engine/methods/records.h"
#include "search/batch.h"

namespace mfaktd::opencl {

using uint = u32;
using ulong = u64;
using slong = i64;
using forms::FormLaunch;

#include "classes/layout.h"
#include "layout.h"
#include "orbits/layout.h"
#include "stacks/layout.h"
#include "tiles/layout.h"

// Mesa's rusticl 22 leaves the padding at a struct's end out of an argument's size, so there must be none.
static_assert(sizeof(Launch) == offsetof(Launch, window_bits) + sizeof(uint));
static_assert(sizeof(ClassLaunch) == offsetof(ClassLaunch, padding) + sizeof(uint));
static_assert(sizeof(FormLaunch) == offsetof(FormLaunch, conics_length) + sizeof(uint));
static_assert(sizeof(TileLaunch) == offsetof(TileLaunch, walks_length) + sizeof(uint));
static_assert(sizeof(StackLaunch) == offsetof(StackLaunch, hits_length) + sizeof(uint));
static_assert(sizeof(PatchLaunch) == offsetof(PatchLaunch, end_bit) + sizeof(uint));
static_assert(sizeof(OrbitLaunch) == offsetof(OrbitLaunch, padding) + sizeof(uint));

}  // namespace mfaktd::opencl
