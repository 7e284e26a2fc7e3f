#include "os/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <thread>
#include <vector>

namespace mfaktd {
namespace {

using Length = std::uint32_t;
constexpr Length kLongestMessage = 1U << 28;
constexpr int kChildDescriptor = 3;
constexpr std::array kGroupSignals{SIGINT, SIGTERM, SIGHUP};

// A killed process can stay in its driver for seconds, or for ever, so nobody waits for one.
std::vector<int>& dying() {
  static std::vector<int> pids;
  return pids;
}

void reap_the_dead() {
  std::erase_if(dying(), [](int each) { return waitpid(each, nullptr, WNOHANG) != 0; });
}

// Returns our end of the socket.
int spawn(std::string argument, int& pid) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for a worker");
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], kChildDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, kChildDescriptor + 1);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  sigset_t blocked;  // until the child ignores them
  sigemptyset(&blocked);
  for (const int each : kGroupSignals) sigaddset(&blocked, each);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  // /proc/self/exe is still this build after an upgrade has replaced the file.
  const std::array<char*, 3> arguments{program_invocation_name, argument.data(), nullptr};
  const int error = posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot start a worker");
  }
  return ends[0];
}

}  // namespace

void Channel::send(std::string_view message) {
  const auto length = static_cast<Length>(message.size());
  outgoing_.append(reinterpret_cast<const char*>(&length), sizeof length).append(message);
  write_some();
}

void Channel::write_some() {
  if (outgoing_.empty()) return;
  const ssize_t sent =
      ::send(descriptor_.get(), outgoing_.data(), outgoing_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) {
    outgoing_.erase(0, sent);
  } else if (errno != EAGAIN && errno != EINTR) {
    outgoing_.clear();  // reading will find the end
  }
}

void Channel::drain() {
  while (!outgoing_.empty()) {
    pollfd watched{descriptor_.get(), POLLOUT, 0};
    poll(&watched, 1, -1);
    write_some();
  }
}

// The length of the first message, if all of it has come.
std::optional<std::size_t> Channel::waiting_length() const {
  Length length = 0;
  if (incoming_.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, incoming_.data(), sizeof length);
  if (incoming_.size() - sizeof length < length) return std::nullopt;
  return length;
}

std::optional<std::string> Channel::receive() {
  write_some();
  while (true) {
    if (const auto length = waiting_length()) {
      std::string message = incoming_.substr(sizeof(Length), *length);
      incoming_.erase(0, sizeof(Length) + *length);
      return message;
    }
    if (closed_) return std::nullopt;
    std::array<char, 1 << 16> buffer;
    const ssize_t got = recv(descriptor_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    closed_ = got <= 0 || incoming_.size() > kLongestMessage;
    if (!closed_) incoming_.append(buffer.data(), got);
  }
}

void Channel::wait(std::span<Channel* const> channels, std::chrono::milliseconds patience) {
  reap_the_dead();
  std::vector<pollfd> watched;
  for (const Channel* each : channels) {
    if (each->closed_ || each->waiting_length()) return;
    watched.push_back(
        {each->descriptor_.get(), static_cast<short>(POLLIN | (each->outgoing_.empty() ? 0 : POLLOUT))});
  }
  poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
}

Child::Child(std::string_view argument) : channel_(spawn(std::string(argument), pid_)) {}

Child::~Child() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  dying().push_back(pid_);
}

std::string Child::how_it_ended() {
  // The socket closes a moment before the process can be reaped.
  for (int tries = 0; pid_ != 0 && tries < 200; ++tries) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == pid_) {
      pid_ = 0;
      if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
      return fmt::format("died of signal {} ({})", WTERMSIG(status),
                         sigdescr_np(WTERMSIG(status)) ?: "real-time");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return "ended without warning";
}

std::optional<int> become_child() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ucred maker{};
  socklen_t size = sizeof maker;
  // The second test finds a parent that died before the prctl.
  if (getsockopt(kChildDescriptor, SOL_SOCKET, SO_PEERCRED, &maker, &size) != 0 || maker.pid != getppid()) {
    return std::nullopt;
  }
  fcntl(kChildDescriptor, F_SETFD, FD_CLOEXEC);  // a driver's linker must not hold the channel open
  prctl(PR_SET_NAME, "mfaktd-worker");
  for (const int each : kGroupSignals) std::signal(each, SIG_IGN);
  const rlimit no_core{0, 0};  // repeated driver crashes must not fill the user's folder
  setrlimit(RLIMIT_CORE, &no_core);
  return kChildDescriptor;
}

void exit_at_once(int status) { _exit(status); }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace mfaktd
