// Shared libraries loaded at run time.
#pragma once

#include <string>

namespace mfaktd {

// The library stays loaded for the life of the process. Throws std::runtime_error with the loader's reason.
void* load_library_symbol(const std::string& library, const char* symbol);

}  // namespace mfaktd
