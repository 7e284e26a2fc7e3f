// Work with a known factor, on which a method for the forms can be checked.
#pragma once

#include "engine/engine.h"
#include "search/known_factors.h"

namespace mfaktd {

// For each form, the work around a Mersenne factor in the largest patches or orbits that the method takes. It
// fills a tile or a stack of any size, with the factor at a random place. The factors have 73 to 75 bits, and
// patches of 1,400 points or more.
std::vector<std::pair<KnownFactor, Work>> check_work(const MethodInfo& method, const KernelInfo& kernel,
                                                     Random& random);

}  // namespace mfaktd
