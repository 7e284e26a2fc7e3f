// Reads the numbers, times and exponents that options take. A bad one throws UsageError.
#pragma once

#include "cli/options.h"

namespace mfaktd {

struct Unit {
  std::string_view name;
  u64 size;
};

// "90m" or "1h30m". Nothing unless each number has one of the units, and the sum is from 1 to `most`.
std::optional<u64> sum_of_units(std::string_view text, std::initializer_list<Unit> units, u64 most);

int int_in(std::string_view what, std::string_view text, u32 least, u32 most);
u64 seconds_in(std::string_view flag, std::string_view time);
Budget budget_in(std::string_view text);
u64 exponent_in(std::string_view text, u64 least);
// People write 2000-2001M for 2000M-2001M.
void refuse_shared_suffix(std::string_view first, std::string_view last);

}  // namespace mfaktd
