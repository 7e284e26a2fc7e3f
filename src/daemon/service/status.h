// What an instance is doing: as it knows it, and as --status shows it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "daemon/crew/crew.h"
#include "files/queue.h"

namespace mfaktd {

constexpr double kSecondsPerDay = 86400;

// An instance holds the lock <its name>.status, whose note is its status as JSON.
constexpr const char* kStatusExtension = ".status";

// Every instance in a folder is paused while this file is there.
constexpr const char* kPauseFile = "mfaktd.pause";

struct JobStatus {
  Stage stage;
  TaskStatus task;
  double share_audited = 0;  // what a checkpoint would keep
  double ghz_days = 0;       // of the stage, or of the shard's part of it
  double class_size = 0;     // candidates
  double rate = 0;           // candidates a second; 0 if unknown
  double ghz_days_per_day = 0;

  [[nodiscard]] std::optional<double> seconds_left() const {
    return rate > 0 ? std::optional(static_cast<double>(task.left) / rate) : std::nullopt;
  }
};

// Since the instance started.
struct Tally {
  static constexpr std::size_t kFactorsKept = 10;

  u64 stages = 0;
  u64 factors = 0;
  std::deque<std::pair<Number, u128>> latest_factors;

  void add_factor(const Number& number, u128 factor) {
    ++factors;
    latest_factors.emplace_back(number, factor);
    if (latest_factors.size() > kFactorsKept) latest_factors.pop_front();
  }
};

enum class State : u8 { kStarting, kWorking, kWaiting, kPaused, kStalled };

std::string_view state_name(State state);

struct Status {
  std::string name;
  State state = State::kStarting;
  std::string problem;  // why it is stalled
  int duty_cycle = 100;
  std::optional<JobStatus> job;
  std::vector<DeviceStatus> devices;
  Backlog backlog;
  Tally tally;
};

// One line of JSON.
std::string encode_status(const Status& status);

// The instances that are running in the working folder.
class FolderStatus {
 public:
  explicit FolderStatus(const Settings& settings);
  ~FolderStatus();

  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool all_paused() const;
  [[nodiscard]] bool any_paused() const;
  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::string text() const;

 private:
  struct Document;
  std::unique_ptr<Document> document_;
};

}  // namespace mfaktd
