// The settings, as they stand once the command line has had its say.
#pragma once

#include "cli/options.h"
#include "files/settings.h"

namespace mfaktd {

// Reads the ini file, opens the log anew and shows the file's warnings. Throws Refusal.
Settings configure(const Options& options);

}  // namespace mfaktd
