// As much of sd-bus as takes a lock from logind. The lock is a flock on the file <FAKE_LOGIND>/<what is
// inhibited>, and is refused unless that file exists. A property is the first word of the file of its name.
// A request for the lock that the property LateAnswer names times out.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace {

std::string property(const char* name) {
  std::string word;
  std::ifstream(std::getenv("FAKE_LOGIND") + ('/' + std::string(name))) >> word;
  return word;
}

}  // namespace

extern "C" {

int sd_bus_open_system(void** bus) {
  *bus = bus;
  return 0;
}

void* sd_bus_close_unref(void* /*bus*/) { return nullptr; }

int sd_bus_set_method_call_timeout(void* /*bus*/, std::uint64_t /*microseconds*/) { return 0; }

// NOLINTNEXTLINE(cert-dcl50-cpp): the real one is variadic
int sd_bus_call_method(void* /*bus*/, const char* /*destination*/, const char* /*path*/,
                       const char* /*interface*/, const char* member, void* /*error*/, void** reply,
                       const char* types, ...) {
  if (member != std::string("Inhibit") || types != std::string("ssss")) return -EINVAL;
  va_list arguments;
  va_start(arguments, types);
  const std::string what = va_arg(arguments, const char*);
  va_end(arguments);
  if (property("LateAnswer") == what) return -ETIMEDOUT;
  const int lock = open((std::getenv("FAKE_LOGIND") + ('/' + what)).c_str(), O_RDONLY | O_CLOEXEC);
  if (lock < 0) return -EACCES;
  flock(lock, LOCK_SH);
  *reply = new int(lock);
  return 1;
}

int sd_bus_get_property_string(void* /*bus*/, const char* /*destination*/, const char* /*path*/,
                               const char* /*interface*/, const char* member, void* /*error*/, char** value) {
  *value = strdup(property(member).c_str());
  return 0;
}

int sd_bus_get_property_trivial(void* /*bus*/, const char* /*destination*/, const char* /*path*/,
                                const char* /*interface*/, const char* member, void* /*error*/, char type,
                                void* value) {
  const std::string word = property(member);
  if (type != 'b' || word.empty()) return -EINVAL;
  *static_cast<int*>(value) = word == "true" ? 1 : 0;
  return 0;
}

int sd_bus_message_read_basic(void* reply, char /*type*/, void* value) {
  *static_cast<int*>(value) = *static_cast<int*>(reply);
  return 1;
}

void* sd_bus_message_unref(void* reply) {
  close(*static_cast<int*>(reply));
  delete static_cast<int*>(reply);
  return nullptr;
}
}
