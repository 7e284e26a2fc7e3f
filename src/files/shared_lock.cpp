#include "files/shared_lock.h"

#include "os/log.h"

namespace mfaktd {

Path lock_path(const Path& file) { return file.string() + ".lck"; }

std::optional<FileLock> try_lock(const Path& file) {
  auto lock = FileLock::create(lock_path(file), kStaleAge);
  if (lock && lock->was_broken())
    log::warning("broke the lock {}: it was over an hour old", lock_path(file).string());
  return lock;
}

void clear_dead_lock(const Path& file) {
  std::error_code unreadable;
  if (std::filesystem::exists(lock_path(file), unreadable)) try_lock(file);
}

bool is_locked(const Path& file) { return FileLock::is_respected(lock_path(file), kStaleAge); }

bool is_being_written(const Path& file) {
  const auto stamp = stamp_of(file);
  return stamp && stamp->age() < kStaleAge && is_open_for_writing(file);
}

}  // namespace mfaktd
