// The hidden command with which the supervisor starts its workers.
#include "cli/commands.h"
#include "daemon/crew/serve.h"
#include "engine/cpu/cpu.h"
#include "os/log.h"

namespace mfaktd {

int worker_command() {
  serve({opencl::list_devices, [](const wire::Open& request) {
           if (request.device.driver.empty())
             return cpu::open_engine({.threads = request.options.sieve_threads});
           return opencl::open_engine(request.device, request.options);
         }});
  log::error("{} is for the program's own use", wire::kWorkerFlag);
  return static_cast<int>(ExitCode::kUsage);
}

}  // namespace mfaktd
