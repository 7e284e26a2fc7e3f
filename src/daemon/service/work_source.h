// Where the service gets its work and leaves the outcome: the user's queue, or one shard.
#pragma once

#include <optional>
#include <string>

#include "daemon/crew/crew.h"
#include "files/queue.h"

namespace mfaktd {

// The calls mean what WorkQueue's do, and throw as they do.
class WorkSource {
 public:
  virtual ~WorkSource() = default;

  // Tells this instance from others in the folder, and can begin a file name.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual std::optional<Task> take() = 0;
  virtual void save(const Progress& progress) = 0;
  virtual void finish(const Progress& progress) = 0;
  [[nodiscard]] virtual Backlog backlog() const = 0;

  // Work that nobody edits needs none of these.
  virtual void change_settings(const Settings& /*settings*/) {}
  [[nodiscard]] virtual bool is_wanted(const Stage& /*stage*/) const { return true; }
  virtual void release(const Stage& /*stage*/) {}
  virtual void sync() {}
  virtual bool flush() { return true; }
  [[nodiscard]] virtual u64 revision() const { return 0; }
};

// "M147232741 73-74", for messages.
std::string label(const Stage& stage);

}  // namespace mfaktd
