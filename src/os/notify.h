// Messages to the service manager that started the program.
#pragma once

#include <string>

namespace mfaktd {

// Sends lines in the form of sd_notify(3). Does nothing outside a service.
void notify_service_manager(const std::string& message);

}  // namespace mfaktd
