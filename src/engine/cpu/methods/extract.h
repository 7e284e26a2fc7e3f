// From a bitmap of survivors to a list of them.
#pragma once

#include <span>

#include "search/integers.h"

namespace mfaktd::cpu {

// Lists first + i for each set bit i, in rising order, and returns how many. It may overwrite all of the
// first 64 * words.size() elements of `indexes`, and throws std::length_error if there are fewer.
size_t extract_survivors(std::span<const u64> words, u32 first, std::span<u32> indexes);

// The same for words that lie apart: it lists firsts[n] + i for each set bit i of word n, and needs room for
// 32 * words.size() elements.
size_t extract_scattered(std::span<const u32> words, const u32* firsts, std::span<u32> indexes);

// The same, but it lists values[i] for each set bit i. There must be a value for every bit.
size_t extract_values(std::span<const u32> words, const u32* values, std::span<u32> picked);

}  // namespace mfaktd::cpu
