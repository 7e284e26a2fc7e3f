#include "engine/cpu/extract.h"

#include <stdexcept>

namespace mfaktd::cpu {

size_t extract_survivors(std::span<const u64> words, u32 first, std::span<u32> indexes) {
  if (indexes.size() < 64 * words.size()) throw std::length_error("the list of survivors is too short");
  size_t count = 0;
  for (u64 word : words) {
    for (; word != 0; word &= word - 1) indexes[count++] = first + std::countr_zero(word);
    first += 64;
  }
  return count;
}

}  // namespace mfaktd::cpu
