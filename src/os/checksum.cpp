#include "os/checksum.h"

#include <fmt/compile.h>
#include <zlib.h>

namespace mfaktd {

std::string checksum(std::string_view text) {
  return fmt::format(FMT_COMPILE("{:08X}"),
                     crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

}  // namespace mfaktd
