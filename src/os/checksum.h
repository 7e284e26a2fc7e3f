// The checksum of everything that the program stores.
#pragma once

#include <string>
#include <string_view>

namespace mfaktd {

// zlib's CRC-32 in eight upper-case hexadecimal digits.
std::string checksum(std::string_view text);

}  // namespace mfaktd
