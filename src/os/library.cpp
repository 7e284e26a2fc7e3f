#include "os/library.h"

#include <dlfcn.h>

#include <stdexcept>

namespace mfaktd {

void* load_library_symbol(const std::string& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe): per thread
  return address;
}

}  // namespace mfaktd
