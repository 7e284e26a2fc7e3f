#include "os/signals.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "os/clock.h"

namespace mfaktd {
namespace {

std::atomic<bool> stop = false;
std::atomic<Clock::time_point> first_stop;
std::atomic<bool> reload = false;
static_assert(decltype(first_stop)::is_always_lock_free);

// timeout(1) and job schedulers signal both a process and its group, so a prompt repeat is no request.
void on_stop(int /*signal*/) {
  if (!stop) {
    first_stop = Clock::now();
    stop = true;
  } else if (seconds_since(first_stop) >= 1) {
    _exit(1);
  }
}

void on_reload(int /*signal*/) { reload = true; }

void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void handle_signals() {
  set_handler(SIGINT, on_stop);
  set_handler(SIGTERM, on_stop);
  set_handler(SIGHUP, on_reload);
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
}

bool stop_requested() { return stop; }

bool take_reload_request() { return reload.exchange(false); }

void nap(std::chrono::milliseconds duration) {
  if (!stop && duration.count() > 0) poll(nullptr, 0, static_cast<int>(duration.count()));
}

}  // namespace mfaktd
