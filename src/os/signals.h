// What the user asks for by signal. The handlers only take note; every loop that waits must look.
#pragma once

#include <chrono>

namespace mfaktd {

// SIGINT and SIGTERM ask to stop, and a repeat after a second or more exits at once with status 1.
// SIGHUP asks to reload. SIGPIPE and SIGXFSZ become write errors. A signal ends poll() with EINTR;
// reads and writes restart.
void handle_signals();

bool stop_requested();

// True once for each SIGHUP.
bool take_reload_request();

// Returns early on a signal.
void nap(std::chrono::milliseconds duration);

}  // namespace mfaktd
