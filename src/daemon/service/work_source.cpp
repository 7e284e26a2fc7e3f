#include "daemon/service/work_source.h"

#include <fmt/core.h>

namespace mfaktd {

std::string label(const Stage& stage) {
  return fmt::format("{} {}-{}", stage.number.name(), stage.lo, stage.hi);
}

}  // namespace mfaktd
