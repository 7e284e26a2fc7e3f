#include "os/stay_awake.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "os/descriptor.h"
#include "os/linux/systemd.h"

namespace mfaktd::os {
namespace {

// The calls of sd-bus(3). Its objects are opaque.
struct BusCalls {
  template <class Function>
  static Function* find(const char* name) {
    return native::systemd_function<Function>(name);
  }

  int (*open)(void** bus) = find<int(void**)>("sd_bus_open_system");
  void* (*close)(void* bus) = find<void*(void*)>("sd_bus_close_unref");
  int (*limit_wait)(void* bus, std::uint64_t microseconds) =
      find<int(void*, std::uint64_t)>("sd_bus_set_method_call_timeout");
  using Call = int(void* bus, const char* destination, const char* path, const char* interface,
                   const char* member, void* error, void** reply, const char* types, ...);
  Call* call = find<Call>("sd_bus_call_method");
  int (*read)(void* reply, char type,
              void* value) = find<int(void*, char, void*)>("sd_bus_message_read_basic");
  void* (*release)(void* reply) = find<void*(void*)>("sd_bus_message_unref");
  using GetText = int(void* bus, const char* destination, const char* path, const char* interface,
                      const char* member, void* error, char** value);
  GetText* get_text = find<GetText>("sd_bus_get_property_string");
  using GetValue = int(void* bus, const char* destination, const char* path, const char* interface,
                       const char* member, void* error, char type, void* value);
  GetValue* get_value = find<GetValue>("sd_bus_get_property_trivial");
};

const BusCalls& bus_calls() {
  static const BusCalls kCalls;
  return kCalls;
}

struct BusObject {
  const char* service;
  const char* path;
  const char* interface;
};

constexpr BusObject kLogind{"org.freedesktop.login1", "/org/freedesktop/login1",
                            "org.freedesktop.login1.Manager"};
constexpr BusObject kUPower{"org.freedesktop.UPower", "/org/freedesktop/UPower", "org.freedesktop.UPower"};

// Null if there is no system bus.
std::shared_ptr<void> open_system_bus() {
  constexpr std::uint64_t kPatience = 500'000;  // microseconds; a device has that much work queued
  void* bus = nullptr;
  // A library that has `close`, the newest call, has the others too.
  if (bus_calls().close == nullptr || bus_calls().open(&bus) < 0) return nullptr;
  bus_calls().limit_wait(bus, kPatience);
  return {bus, bus_calls().close};
}

// Empty if it cannot be read.
std::string text_property(void* bus, const BusObject& object, const char* name) {
  char* text = nullptr;
  bus_calls().get_text(bus, object.service, object.path, object.interface, name, nullptr, &text);
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return owned ? owned.get() : "";
}

std::optional<bool> flag_property(void* bus, const BusObject& object, const char* name) {
  int flag = 0;
  if (bus_calls().get_value(bus, object.service, object.path, object.interface, name, nullptr, 'b', &flag) <
      0)
    return std::nullopt;
  return flag != 0;
}

// logind keeps the lock for as long as its descriptor is open. That is invalid if logind refuses, and there
// is none if it does not answer in time.
std::optional<Descriptor> inhibit(void* bus, const char* what) {
  void* reply = nullptr;
  const int status =
      bus_calls().call(bus, kLogind.service, kLogind.path, kLogind.interface, "Inhibit", nullptr, &reply,
                       "ssss", what, "mfaktd", "Factoring; mfaktd --pause lets the machine sleep", "block");
  if (status == -ETIMEDOUT) return std::nullopt;
  if (status < 0) return Descriptor();
  int lock = -1;  // it belongs to the reply
  bus_calls().read(reply, 'h', &lock);
  Descriptor kept(fcntl(lock, F_DUPFD_CLOEXEC, 0));
  bus_calls().release(reply);
  return kept;
}

}  // namespace

// Desktops keep their own idle timers, and only a lock on "sleep" stands in their way; one on "idle" would
// keep KDE's display lit. A remote session may take only the latter, which holds off logind's own IdleAction.
// A late answer is no refusal: the first request after a boot may have to start polkit.
AwakeRequest stay_awake() {
  const std::shared_ptr<void> bus = open_system_bus();
  if (!bus) return nullptr;
  std::optional<Descriptor> lock = inhibit(bus.get(), "sleep");
  if (lock && !*lock) lock = inhibit(bus.get(), "idle");
  return lock && *lock ? std::make_shared<Descriptor>(std::move(*lock)) : nullptr;
}

// logind ignores the lock when it handles the lid itself. A desktop that takes the lid over, as KDE does on
// every machine, asks for a plain suspend, which the lock refuses. With a dock or a second display, the lid
// is not meant to suspend.
bool staying_awake_defeats_lid() {
  const std::shared_ptr<void> bus = open_system_bus();
  return bus &&
         text_property(bus.get(), kLogind, "BlockInhibited").find("handle-lid-switch") != std::string::npos &&
         !flag_property(bus.get(), kLogind, "Docked").value_or(false) &&
         flag_property(bus.get(), kUPower, "LidIsPresent").value_or(true);
}

}  // namespace mfaktd::os
