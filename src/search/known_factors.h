// The built-in self-test's factors.
#pragma once

#include <vector>

#include "search/number.h"

namespace mfaktd {

struct KnownFactor {
  Number number;
  u128 factor = 0;  // a proper prime factor

  [[nodiscard]] u128 k() const { return factor / 2 / number.exponent; }
};

// By rising factor, with at least one of each bit length that can occur, up to kMaxFactorBits.
std::vector<KnownFactor> known_factors(Form form);

}  // namespace mfaktd
