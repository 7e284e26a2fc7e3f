#include "files/outbox.h"

#include <algorithm>

#include "files/shared_lock.h"
#include "files/text.h"
#include "os/clock.h"
#include "os/log.h"
#include "search/search_space.h"

namespace mfaktd {
namespace {

// Trouble with a results file must not keep a result out of the journal.
u64 size_of(const Path& path) try {
  return stamp_of(path).value_or(FileStamp{}).size;
} catch (const FileError&) {
  return 0;
}

void join(Addition& all, const Addition& more) {
  if (more.lines.empty()) return;
  all.offset = all.lines.empty() ? more.offset : std::min(all.offset, more.offset);
  all.lines += more.lines;
}

}  // namespace

// A size that is a moment old serves as well as a fresh one, unless we have added to the file since.
void Outbox::measure_files() {
  if (!measuring_.is_due()) return;
  json_size_ = size_of(settings_.json_results_file);
  text_size_ = size_of(settings_.results_file);
}

Result Outbox::result_of(const Progress& progress, bool complete) const {
  Result result = make_result(progress, complete, unix_time());
  result.user = as_utf8(settings_.user);
  result.computer = as_utf8(settings_.computer);
  return result;
}

Addition Outbox::text_addition(const std::string& line) {
  if (!settings_.legacy_results_txt) return {};
  Addition addition{.offset = text_size_};
  const std::int64_t now = unix_time();
  const bool same_line = settings_.time_stamp_in_results && settings_.timestamp_on_same_line;
  if (settings_.time_stamp_in_results && !same_line &&
      std::abs(now - last_stamp_) >= settings_.results_file_timestamp_interval.count()) {
    addition.lines = format_time_stamp(now) + "\n";
    last_stamp_ = now;
  }
  addition.lines += (same_line ? format_time_stamp(now) + " " : "") + line + "\n";
  return addition;
}

void Outbox::add_factors(const Progress& progress, bool lazily) {
  measure_files();
  const Stage& stage = progress.stage;
  const std::set<u128> journalled = journal_.factors_of(stage);
  for (const u128 q : progress.factors) {
    if (journalled.contains(q)) continue;
    // Every factor is checked once more here, because this is the only way into the results files.
    if (!is_factor_in(stage, q)) throw std::logic_error(format_stage(stage) + " was given a false factor");
    if (progress.known.contains(q)) continue;
    const auto space = space_of(progress);
    const std::optional<u128> index = space->locate(q);
    const bool in_last_section = index && space->section_at(*index).place + 1 == space->section_count();
    const bool will_complete = settings_.stop_after_factor != StopAfterFactor::kAfterClass ||
                               in_last_section || progress.done.contains(space->whole());
    add({.outcome = {stage},
         .factor = q,
         .text = text_addition(format_factor_line(result_of(progress, will_complete), q))},
        lazily);
  }
}

Outcome Outbox::add_result(const Progress& progress, const std::string& assignment_id, log::Level level) {
  const bool complete = progress.done.contains(space_of(progress)->whole());
  if (!complete && progress.factors.empty()) {
    throw std::logic_error(format_stage(progress.stage) + " is unfinished and has no factor");
  }
  const bool lazily = complete && is_brief(progress);
  add_factors(progress, lazily);
  Result result = result_of(progress, complete);
  result.factors.merge(journal_.factors_of(progress.stage));
  result.assignment_id = assignment_id;
  const bool has_new_factor = result.factors.size() > progress.known.size();
  const Outcome outcome{progress.stage, complete,
                        has_new_factor && settings_.stop_after_factor != StopAfterFactor::kNever};
  add({.outcome = outcome,
       .result = result,
       .json_offset = json_size_,
       .text = text_addition(format_summary_line(result))},
      lazily);
  result.user.clear();
  for (const u128 q : progress.known)
    log::write_if_shown(level,
                        fmt::format("{}: the factor {} was known already", progress.stage.number.name(), q));
  if (log::is_shown(level)) log::write(level, format_summary_line(result));
  return outcome;
}

bool Outbox::deliver(const Worktodo& jobs) {
  const std::deque<JournalEntry>& entries = journal_.entries();
  const bool has_json =
      std::ranges::any_of(entries, [](const auto& entry) { return entry.is_result() && !entry.delivered; });
  const bool has_text =
      std::ranges::any_of(entries, [](const auto& entry) { return !entry.text.lines.empty(); });
  if (!has_json && !has_text) return true;
  const auto json_lock = has_json ? try_lock(settings_.json_results_file) : std::nullopt;
  const auto text_lock = has_text ? try_lock(settings_.results_file) : std::nullopt;
  if ((has_json && !json_lock) || (has_text && !text_lock)) return false;

  measuring_.hurry();
  journal_.note_sizes(size_of(settings_.json_results_file), size_of(settings_.results_file));
  Addition json;
  Addition text;
  Result result;
  for (const JournalEntry& entry : entries) {
    join(text, entry.text);
    if (entry.delivered || !entry.result) continue;
    // An id can come late: AutoPrimeNet holds the work file's lock while it registers a line.
    result = *entry.result;
    result.assignment_id = jobs.assignment_id(result.stage).value_or(result.assignment_id);
    join(json, {format_json(result) + "\n", entry.json_offset});
  }
  journal_.commit();
  if (has_text) append_once(settings_.results_file, text);
  journal_.mark_text_delivered();
  if (has_json) append_once(settings_.json_results_file, json);
  journal_.mark_delivered();
  journal_.commit();
  return true;
}

}  // namespace mfaktd
