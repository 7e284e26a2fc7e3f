#include "files/journal.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "files/refusal.h"
#include "files/text.h"
#include "os/checksum.h"
#include "os/log.h"

namespace mfaktd {
namespace {

using nlohmann::json;

constexpr int kEntryVersion = 1;
constexpr int kFinishedStageVersion = 2;

// A mark applies to all entries before it. Neither begins the other, so one that a crash has cut short is
// ignored.
constexpr std::string_view kTextMark = "delivered: text";
constexpr std::string_view kWholeMark = "delivered: all";

void apply_mark(std::deque<JournalEntry>& entries, std::string_view mark) {
  for (JournalEntry& entry : entries) {
    entry.text = {};
    entry.delivered |= mark == kWholeMark;
  }
}

// A stream of tiny jobs writes 20,000 entries a second, so no JSON object is built for them.
std::string format_line(int version, const Outcome& outcome, std::string_view more_fields) {
  const std::string line =
      fmt::format(FMT_COMPILE(R"({{"version":{},"stage":"{}","complete":{},"drops_line":{}{}}})"), version,
                  format_stage(outcome.stage), outcome.complete, outcome.drops_line, more_fields);
  return fmt::format(FMT_COMPILE("{} {}\n"), checksum(line), line);
}

std::string format_finished(const FinishedStage& finished) {
  return format_line(kFinishedStageVersion, finished.outcome,
                     finished.factors.empty()
                         ? ""
                         : fmt::format(R"(,"factors":["{}"])", fmt::join(finished.factors, R"(",")")));
}

// Adds the line, "CHECKSUM {...}", to one of the lists. Returns false if it is damaged.
bool parse_line(std::string_view line, std::deque<JournalEntry>& entries,
                std::vector<FinishedStage>* finished) try {
  const std::string_view stated = take_field(line, ' ');
  if (stated != checksum(line)) return false;
  const json fields = json::parse(line);
  const json& version = fields.at("version");
  if (version != kEntryVersion && version != kFinishedStageVersion)
    throw Refusal("it was written by a later version of mfaktd");
  const auto stage = parse_stage(fields.at("stage").get<std::string>());
  if (!stage) return false;
  const Outcome outcome{*stage, fields.at("complete"), fields.at("drops_line")};
  if (version == kFinishedStageVersion) {
    std::set<u128> factors;
    for (const json& each : fields.value("factors", json::array()))
      factors.insert(parse_decimal(each.get<std::string>()).value_or(0));
    if (finished != nullptr) finished->push_back({outcome, std::move(factors)});
    return true;
  }
  const auto factor = parse_decimal(fields.at("factor").get<std::string>());
  if (!factor || (*factor != 0 && !is_prime_factor(stage->number, *factor))) return false;
  const auto offset = [&](const char* key) {
    return fields.at(key).is_number_unsigned() ? fields.at(key).get<u64>() : 0;
  };
  std::optional<Result> result = parse_json(fields.at("json").get<std::string>());
  if (result.has_value() != (*factor == 0)) return false;
  entries.push_back({outcome,
                     *factor,
                     std::move(result),
                     offset("json_offset"),
                     {fields.at("text"), offset("text_offset")},
                     fields.value("reported", false),
                     fields.value("delivered", false)});
  return true;
} catch (const json::exception&) {
  return false;
}

// Returns whether a line changed. A factor drops no line that has come to list it as known.
bool take_off(Worktodo& jobs, const FinishedStage& finished) {
  Outcome outcome = finished.outcome;
  const Number& number = outcome.stage.number;
  const std::vector<Stage> before = jobs.ranges_of(number.exponent);
  if (outcome.drops_line) {
    const ListedFactors known = jobs.known_factors(number);
    outcome.drops_line = !std::ranges::all_of(finished.factors, [&](u128 q) { return known.includes(q); });
  }
  jobs.apply(outcome);
  return jobs.ranges_of(number.exponent) != before;
}

}  // namespace

std::string format_entry(const JournalEntry& entry) {
  return format_line(
      kEntryVersion, entry.outcome,
      fmt::format(FMT_COMPILE(R"(,"factor":"{}","json":{},"json_offset":{},"text":{},"text_offset":{}{}{})"),
                  entry.factor, quote(entry.result ? format_json(*entry.result) + "\n" : ""),
                  entry.json_offset, quote(entry.text.lines), entry.text.offset,
                  entry.reported ? R"(,"reported":true)" : "",
                  entry.delivered ? R"(,"delivered":true)" : ""));
}

std::deque<JournalEntry> parse_journal(std::string_view text, int& damaged,
                                       std::vector<FinishedStage>* finished) {
  std::deque<JournalEntry> entries;
  for (const std::string_view line : split(text, '\n')) {
    if (line == kTextMark || line == kWholeMark) {
      apply_mark(entries, line);
    } else if (!parse_line(line, entries, finished)) {
      ++damaged;
    }
  }
  return entries;
}

Journal::Journal(Path path) : path_(std::move(path)) {
  const auto text = read_file(path_, kWholeFile);
  if (!text) return;
  int damaged = 0;
  try {
    entries_ = parse_journal(*text, damaged, &finished_);
  } catch (const Refusal& refusal) {
    throw Refusal(fmt::format("cannot use {}: {}", path_.string(), refusal.what()));
  }
  if (damaged > 0)
    log::info("{} has {} unfinished or damaged lines; their work is done again", path_.string(), damaged);
  index_factors();
  published_ = std::ranges::all_of(entries_, [](const auto& entry) {
    return !entry.is_result() && !entry.reported && entry.text.lines.empty();
  });
  needs_repair_ = true;
}

std::vector<FinishedStage> Journal::all_finished() const {
  std::vector<FinishedStage> all = finished_;
  for (const JournalEntry& entry : entries_) {
    if (entry.result) all.push_back({entry.outcome, entry.result->factors});
  }
  return all;
}

std::vector<FinishedStage> Journal::replay(Worktodo& jobs) const {
  std::vector<FinishedStage> needed;
  for (FinishedStage& each : all_finished()) {
    if (take_off(jobs, each)) needed.push_back(std::move(each));
  }
  return needed;
}

std::set<u128> Journal::factors_of(const Stage& stage) const {
  std::set<u128> factors;
  for (auto [each, end] = factors_.equal_range(stage.number); each != end; ++each) {
    if (stage.holds(each->second)) factors.insert(each->second);
  }
  return factors;
}

void Journal::index_factors() {
  factors_.clear();
  for (const JournalEntry& entry : entries_) {
    if (!entry.is_result()) factors_.emplace(entry.outcome.stage.number, entry.factor);
  }
}

void Journal::remember(JournalEntry entry) {
  if (!entry.is_result()) factors_.emplace(entry.outcome.stage.number, entry.factor);
  entries_.push_back(std::move(entry));
  published_ = false;
}

void Journal::add(const JournalEntry& entry) {
  commit();
  append(format_entry(entry));
  remember(entry);
}

void Journal::add(const FinishedStage& stage) {
  if (std::ranges::count(finished_, stage) != 0) return;
  commit();
  append(format_finished(stage));
  finished_.push_back(stage);
  published_ = false;
}

void Journal::add_lazily(JournalEntry entry) {
  unwritten_ += format_entry(entry);
  remember(std::move(entry));
}

void Journal::commit() {
  if (needs_repair_) rewrite(entries_, finished_);
  if (!unwritten_.empty()) append(std::exchange(unwritten_, {}));
}

void Journal::append(const std::string& lines) {
  needs_repair_ = true;
  append_file(path_, lines);
  needs_repair_ = false;
}

void Journal::mark_text_delivered() {
  apply_mark(entries_, kTextMark);
  unwritten_.append(kTextMark).append("\n");
}

void Journal::mark_delivered() {
  apply_mark(entries_, kWholeMark);
  unwritten_.append(kWholeMark).append("\n");
}

void Journal::note_sizes(u64 json_size, u64 text_size) {
  const auto fits = [&](const JournalEntry& each) {
    return each.json_offset <= json_size && each.text.offset <= text_size;
  };
  if (std::ranges::all_of(entries_, fits)) return;
  std::deque<JournalEntry> entries = entries_;
  for (JournalEntry& entry : entries) {
    if (entry.json_offset > json_size) entry.json_offset = 0;
    if (entry.text.offset > text_size) entry.text.offset = 0;
  }
  rewrite(std::move(entries), finished_);
}

std::set<std::pair<Number, u128>> Journal::reported_factors() const {
  std::set<std::pair<Number, u128>> reported;
  for (const FinishedStage& each : finished_) {
    for (const u128 factor : each.factors) reported.emplace(each.outcome.stage.number, factor);
  }
  for (const JournalEntry& entry : entries_) {
    const Number& number = entry.outcome.stage.number;
    if (entry.reported) reported.emplace(number, entry.factor);
    if (!entry.result) continue;
    for (const u128 factor : entry.result->factors) reported.emplace(number, factor);
  }
  return reported;
}

std::set<std::pair<Number, u128>> Journal::factors_with_results() const {
  const std::set<std::pair<Number, u128>> reported = reported_factors();
  std::set<std::pair<Number, u128>> factors;
  std::ranges::copy_if(factors_, std::inserter(factors, factors.end()),
                       [&](const auto& each) { return reported.contains(each); });
  return factors;
}

void Journal::mark_published(const Worktodo& jobs, std::vector<FinishedStage> finished,
                             bool are_factors_listed) {
  const std::set<std::pair<Number, u128>> reported = reported_factors();
  std::deque<JournalEntry> kept;
  for (const JournalEntry& entry : entries_) {
    const Number& number = entry.outcome.stage.number;
    const bool is_reported = reported.contains({number, entry.factor});
    if (entry.is_result() || (is_reported && are_factors_listed && !jobs.will_find(number, entry.factor)))
      continue;
    kept.push_back({.outcome = entry.outcome, .factor = entry.factor, .reported = is_reported});
  }
  rewrite(std::move(kept), std::move(finished));
  index_factors();
  published_ = true;
}

void Journal::rewrite(std::deque<JournalEntry> entries, std::vector<FinishedStage> finished) {
  std::string text;
  for (const FinishedStage& each : finished) text += format_finished(each);
  for (const JournalEntry& entry : entries) text += format_entry(entry);
  needs_repair_ = true;
  if (text.empty()) {
    remove_file(path_);
  } else {
    replace_file(path_, text);
  }
  needs_repair_ = false;
  entries_ = std::move(entries);
  finished_ = std::move(finished);
  unwritten_.clear();
}

}  // namespace mfaktd
