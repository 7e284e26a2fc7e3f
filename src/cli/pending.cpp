// Commands that are declared and not yet written. A real definition takes the place of each.
#include "cli/commands.h"

namespace mfaktd {

#define PENDING(command)                                           \
  [[gnu::weak]] ExitCode command(const Options&, const Settings&) { \
    throw std::runtime_error(#command " is not written yet");      \
  }
PENDING(self_test_command)
PENDING(perftest_command)
PENDING(tune_command)
PENDING(list_devices_command)
PENDING(verify_command)

}  // namespace mfaktd
