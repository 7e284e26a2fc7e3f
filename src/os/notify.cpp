#include "os/notify.h"

#ifdef MFAKTD_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

namespace mfaktd {

void notify_service_manager([[maybe_unused]] const std::string& message) {
#ifdef MFAKTD_SYSTEMD
  sd_notify(0, message.c_str());
#endif
}

}  // namespace mfaktd
