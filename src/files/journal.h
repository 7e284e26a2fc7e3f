// The journal: factors and results that are safe on disk, but not yet in the user's files.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/results.h"
#include "files/worktodo.h"

namespace mfaktd {

// Work of less than this is cheaper to redo after a crash than to sync to the disk by itself.
constexpr double kBriefSeconds = 0.05;

inline bool is_brief(const Progress& progress) {
  return static_cast<double>(progress.milliseconds) < 1000 * kBriefSeconds;
}

// A stage's result, or a factor of a stage that goes on.
struct JournalEntry {
  Outcome outcome;
  u128 factor = 0;
  std::optional<Result> result;
  u64 json_offset = 0;     // the size of the JSON results file when the entry was made
  Addition text;           // for results.txt; emptied once a factor's line is there
  bool reported = false;   // a factor that is in a result; see mark_published()
  bool delivered = false;  // its lines are in the results files, or were before those were moved

  [[nodiscard]] bool is_result() const { return result.has_value(); }
};

// A stage whose result is in the results files, but which a line that cannot be edited yet still asks for.
struct FinishedStage {
  Outcome outcome;
  std::set<u128> factors;

  friend bool operator==(const FinishedStage&, const FinishedStage&) = default;
};

// One line, with its end.
std::string format_entry(const JournalEntry& entry);

// The finished stages go to `finished`, if it is given. Leaves out, and counts, lines that are damaged, and
// applies the marks of delivery. Throws Refusal for a line of a later version.
std::deque<JournalEntry> parse_journal(std::string_view text, int& damaged,
                                       std::vector<FinishedStage>* finished = nullptr);

// Every change but add_lazily() is on disk when it returns; one that throws FileError may be repeated.
class Journal {
 public:
  // Reads what an earlier run left, and changes nothing.
  explicit Journal(Path path);

  [[nodiscard]] const std::deque<JournalEntry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<FinishedStage>& finished() const { return finished_; }
  // Those, and the stages of the results.
  [[nodiscard]] std::vector<FinishedStage> all_finished() const;
  // Takes the finished stages and the results off the jobs. Returns those that changed a line.
  std::vector<FinishedStage> replay(Worktodo& jobs) const;
  // The journalled factors inside the stage's range.
  [[nodiscard]] std::set<u128> factors_of(const Stage& stage) const;
  // The factors that are in a result.
  [[nodiscard]] std::set<std::pair<Number, u128>> reported_factors() const;
  // The same without those that were known before.
  [[nodiscard]] std::set<std::pair<Number, u128>> factors_with_results() const;
  [[nodiscard]] bool is_published() const { return published_; }

  void add(const JournalEntry& entry);
  void add(const FinishedStage& stage);
  // Leaves the writing to the next add() or commit().
  void add_lazily(JournalEntry entry);
  // Makes sure that the disk holds exactly the entries. It may lack the lazy ones; and a crash or a failed
  // write may have left a part of an entry, or one that was never synced.
  void commit();
  // If a results file has shrunk, the entries' offsets into it are wrong. They become 0, so that the whole
  // file is searched for their lines from now on.
  void note_sizes(u64 json_size, u64 text_size);
  // Notes that the lines of all entries so far are in the text file, or in both files. The next commit()
  // writes that.
  void mark_text_delivered();
  void mark_delivered();
  // Keeps only these finished stages, and the factors that have no result yet, that a line of `jobs` will
  // find again, or that may be missing from factors.csv.
  void mark_published(const Worktodo& jobs, std::vector<FinishedStage> finished, bool are_factors_listed);

 private:
  void rewrite(std::deque<JournalEntry> entries, std::vector<FinishedStage> finished);
  void append(const std::string& lines);
  void remember(JournalEntry entry);
  void index_factors();

  Path path_;
  std::deque<JournalEntry> entries_;  // a stream adds thousands, which a vector would copy as it grew
  std::vector<FinishedStage> finished_;
  std::multimap<Number, u128> factors_;  // of the entries
  std::string unwritten_;                // the lines of the lazy entries
  bool published_ = true;
  bool needs_repair_ = false;
};

}  // namespace mfaktd
