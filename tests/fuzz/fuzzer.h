// What the fuzzers share. Each defines fuzz().
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace mfaktd {

void fuzz(std::string_view input);

inline void require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace mfaktd

// NOLINTNEXTLINE(misc-definitions-in-headers,readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mfaktd::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
