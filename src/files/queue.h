// The user's work and results, as the queue loop sees them. Whenever the program dies, each stage ends with
// exactly one result: finish() puts it in a journal, and sync() later writes the results files and edits
// the work file together. Paths are relative to the working folder. Messages go to the log.
//
// No call waits for another program. A call that throws FileError has lost nothing, and may be repeated.
#pragma once

#include <memory>
#include <optional>

#include "files/refusal.h"
#include "files/settings.h"
#include "files/worktodo.h"
#include "os/lock.h"
#include "search/progress.h"

namespace mfaktd {

struct Assignment {
  Progress progress;  // the stage, and what a checkpoint or the journal knew of it
  Stage range;        // what is left of the line, this stage included
  Path checkpoint;    // the file it was resumed from; empty if none
};

class WorkQueue {
 public:
  // Claims the work file and recovers from any crash. Throws Refusal if another instance has it, or if it
  // is past a limit.
  explicit WorkQueue(const Settings& settings);
  // A queue of one range, which leaves the work file alone and resumes like any other. Throws Refusal if
  // the range is not supported; take() does if another instance has the exponent.
  WorkQueue(const Settings& settings, const Stage& range);
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue();

  // The work file keeps its name until the next start.
  void change_settings(const Settings& settings);

  // The first stage that is neither finished nor taken; nothing if there is none now. Call it again to
  // look ahead. Each job taken ends in finish() or release(); those of one number finish in the order taken.
  std::optional<Assignment> take();
  // False once the job's line is gone: deleted by the user, or dropped after a factor in an earlier stage.
  // Then release() the job or, if it holds a factor, finish() it.
  [[nodiscard]] bool is_wanted(const Stage& stage) const;
  // Journals any new factor, and writes the checkpoint unless Checkpoints=0. Call it on each new factor.
  void save(const Progress& progress);
  // Journals and logs the result. Progress that is not complete must hold a factor, and gives a partial
  // result. StopAfterFactor decides whether the rest of the line is dropped.
  void finish(const Progress& progress);
  // Gives the job back; its checkpoint stays.
  void release(const Stage& stage);

  // Call after finish(), and a few times a second: it costs microseconds when there is nothing to do.
  // Notices edits and merges the add file. Publishes results, but no more often than once a second, or
  // once for each 64 KiB of the work file in seconds. Throws Refusal if the file has grown past a limit.
  void sync();
  // The same without the delays: call it when out of work, and before exit. Returns false if another
  // program's lock kept results or added work waiting; results then stay in the journal.
  bool flush();

  // Rises when another program's edit is noticed: jobs taken ahead may no longer be the next in the file.
  [[nodiscard]] u64 revision() const;
  [[nodiscard]] Backlog backlog() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// The instance that is working through these settings' work file, if any.
std::optional<FileLock::Holder> running_instance(const Settings& settings);

// The work file's backlog, for use without a running instance. Changes nothing.
Backlog read_backlog(const Settings& settings);

// Whether the JSON results file holds a result of ours for the whole stage. Reads all of that file.
bool has_result(const Settings& settings, const Stage& stage);

}  // namespace mfaktd
