// Child processes that run this same program, and the message channel to them.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/descriptor.h"

namespace mfaktd {

// Whole messages over a local socket. Never blocks, except in wait().
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  // What the socket cannot take yet goes out in later calls of send() and receive().
  void send(std::string_view message);
  std::optional<std::string> receive();
  // Blocks until all is sent, or the other end is gone.
  void drain();
  // The other end is gone, or sent something that is no message. Messages that came first can still be read.
  [[nodiscard]] bool closed() const { return closed_; }

  // Until one of the channels has something to do, a signal comes, or the time is up.
  static void wait(std::span<Channel* const> channels, std::chrono::milliseconds patience);

 private:
  void write_some();
  [[nodiscard]] std::optional<std::size_t> waiting_length() const;

  Descriptor descriptor_;
  bool closed_ = false;
  std::string incoming_;
  std::string outgoing_;
};

// This program, started again with one argument. Its standard output goes to our standard error, since
// drivers print there. It is killed when this object or the thread that made it ends.
class Child {
 public:
  explicit Child(std::string_view argument);  // throws std::system_error
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  [[nodiscard]] Channel& channel() { return channel_; }
  [[nodiscard]] int pid() const { return pid_; }
  // For a child whose channel has closed: "died of signal 11 (Segmentation fault)".
  std::string how_it_ended();

 private:
  int pid_ = 0;
  Channel channel_;
};

// In a Child: ties the process to its parent's life, ignores the signals that a terminal or a service
// manager sends to the whole group (the parent decides when it stops), and gives the channel's descriptor.
// Nothing if the process was not started by Child.
std::optional<int> become_child();

// Exits without running destructors, in which a broken driver may hang.
[[noreturn]] void exit_at_once(int status);

// Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace mfaktd
