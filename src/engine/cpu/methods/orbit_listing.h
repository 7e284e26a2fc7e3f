// Orbits::in_rows() in vectors. Without them, it takes longer than the tests of the smallest orbits.
#pragma once

#include "search/orbits.h"

namespace mfaktd::cpu {

// They share a few modular inversions, and stay in the nearest cache.
constexpr size_t kMostListedRows = 2048;

std::vector<Orbits::Orbit> list_orbits(const Orbits& orbits, u64 first, u64 count);

}  // namespace mfaktd::cpu
