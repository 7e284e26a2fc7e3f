#include "os/clock.h"

#include <array>
#include <ctime>

namespace mfaktd {

std::int64_t unix_time() { return std::time(nullptr); }

std::string local_time(const char* format) {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace mfaktd
