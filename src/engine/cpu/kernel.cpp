#include "engine/cpu/kernel.h"

namespace mfaktd::cpu {

std::vector<Kernel> supported_kernels() { return {scalar_kernel()}; }

}  // namespace mfaktd::cpu
