#include "cli/options.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <utility>
#include <vector>

#include "cli/option_values.h"
#include "files/text.h"
#include "os/input.h"
#include "sources/shard.h"

namespace mfaktd {
namespace {

constexpr u32 kMaxThreads = 4096;
constexpr u32 kMaxRepeats = 1000;

Path list_named(const char* name) {
  return is_standard_input(name) ? Path(name) : std::filesystem::absolute(name);
}

class Parser {
 public:
  explicit Parser(std::span<char*> arguments) : arguments_(arguments) {}

  Options parse() {
    const std::vector<Flag> known = flags();
    std::vector<option> table;
    table.reserve(known.size() + 1);
    // Distinct values make getopt refuse an abbreviation that fits two flags.
    for (const Flag& flag : known) {
      table.push_back({flag.name, flag.argument, nullptr, kFirstValue + static_cast<int>(table.size())});
    }
    table.push_back({});

    optind = 0;
    while (true) {
      const std::size_t at = std::max(optind, 1);
      const int found = getopt_long_only(static_cast<int>(arguments_.size()), arguments_.data(),
                                         "+:", table.data(), nullptr);
      if (found == -1) break;
      flag_ = arguments_[at];
      if (found == ':' || (optarg != nullptr && *optarg == '\0')) {
        throw UsageError(fmt::format("{} needs a value", flag_));
      }
      if (found == '?') throw UsageError(fmt::format("unknown option \"{}\"", flag_));
      known[found - kFirstValue].take();
    }
    if (const char* extra = peek()) throw UsageError(fmt::format("unexpected argument \"{}\"", extra));
    check_combination();
    return options_;
  }

 private:
  static constexpr int kFirstValue = 256;

  struct Flag {
    const char* name;
    int argument;
    std::function<void()> take;
  };

  std::vector<Flag> flags() {
    const auto command = [this](const char* name, Command chosen) {
      return Flag{name, no_argument, [this, chosen] { choose(chosen); }};
    };
    const auto toggle = [](const char* name, bool& target) {
      return Flag{name, no_argument, [&target] { target = true; }};
    };
    const auto text = [](const char* name, std::string& target) {
      return Flag{name, required_argument, [&target] { target = optarg; }};
    };
    const auto list = [](const char* name, std::vector<std::string>& target) {
      return Flag{name, required_argument, [&target] { target.emplace_back(optarg); }};
    };
    return {
        command("h", Command::kHelp),
        command("help", Command::kHelp),
        command("version", Command::kVersion),
        command("st", Command::kSelfTest),
        command("report", Command::kReport),
        command("tune", Command::kTune),
        command("list-devices", Command::kListDevices),
        command("status", Command::kStatus),
        command("stop", Command::kStop),
        command("stop-after-job", Command::kStopAfterJob),
        command("resume", Command::kResume),
        command("check", Command::kCheck),
        command("merge", Command::kMerge),
        command("timertest", Command::kTimerTest),
        command("sleeptest", Command::kTimerTest),
        toggle("wait", options_.wait),
        toggle("watch", options_.watch),
        toggle("boinc", options_.boinc),
        toggle("json", options_.json),
        toggle("html", options_.html),
        toggle("r", options_.rebuild),
        toggle("rebuild", options_.rebuild),
        text("d", options_.devices),
        list("dir", options_.directories),
        list("set", options_.overrides),
        text("workloads", options_.workloads),
        text("i", options_.ini),
        text("inifile", options_.ini),
        {"healthy", no_argument, [this] { take_healthy(); }},
        {"st2", no_argument, [this] { take_full_test(); }},
        {"CLtest", no_argument, [this] { take_full_test(); }},
        {"gpusievetest", no_argument, [this] { take_full_test(); }},
        {"perftest", optional_argument, [this] { take_perftest(); }},
        {"pause", optional_argument, [this] { take_pause(); }},
        {"stop-in", required_argument,
         [this] { options_.stop_in_seconds = seconds_in("--stop-in", optarg); }},
        {"history", optional_argument, [this] { take_history(); }},
        {"tf", no_argument, [this] { take_job(); }},
        {"shard", required_argument, [this] { take_shard(optarg); }},
        {"verify", required_argument, [this] { take_verify(); }},
        {"factors", required_argument, [this] { take_factors(); }},
        {"known", required_argument, [this] { options_.known_lists.push_back(list_named(optarg)); }},
        {"plan", optional_argument, [this] { take_plan(); }},
        {"budget", required_argument, [this] { options_.budget = budget_in(optarg); }},
        {"wagstaff", no_argument, [this] { options_.kind = NumberKind::kWagstaff; }},
        {"v", required_argument, [this] { options_.verbosity = int_in("-v", optarg, 0, 3); }},
        {"threads", required_argument,
         [this] { options_.threads = int_in("--threads", optarg, 1, kMaxThreads); }},
    };
  }

  [[nodiscard]] const char* peek() const {
    return static_cast<std::size_t>(optind) < arguments_.size() ? arguments_[optind] : nullptr;
  }

  // The next argument, unless it is a flag. A lone dash is none.
  const char* next_value() {
    const char* value = peek();
    if (value == nullptr || (value[0] == '-' && value[1] != '\0')) return nullptr;
    ++optind;
    return value;
  }

  void choose(Command command) {
    if (options_.command == Command::kHelp) return;
    if (command != Command::kHelp && options_.command != Command::kWork && options_.command != command) {
      throw UsageError(fmt::format("{} cannot be combined with {}", flag_, command_flag_));
    }
    options_.command = command;
    command_flag_ = flag_;
  }

  void take_full_test() {
    choose(Command::kSelfTest);
    options_.every_kernel = true;
  }

  void take_healthy() {
    choose(Command::kStatus);
    options_.healthy = true;
  }

  void take_verify() {
    choose(Command::kVerify);
    options_.audit_file = std::filesystem::absolute(optarg).string();
  }

  void take_factors() {
    if (!options_.factors_file.empty()) throw UsageError("--factors can be given only once");
    options_.factors_file = list_named(optarg);
  }

  void take_plan() {
    if (std::exchange(options_.plans, true)) throw UsageError("--plan can be given only once");
    choose(Command::kCheck);
    if (const char* list = optarg != nullptr ? optarg : next_value()) options_.plan_file = list_named(list);
  }

  void take_perftest() {
    choose(Command::kPerfTest);
    if (const char* count = optarg != nullptr ? optarg : next_value()) {
      options_.repeats = int_in("the count after --perftest", count, 1, kMaxRepeats);
    }
  }

  void take_pause() {
    choose(Command::kPause);
    const char* const time = optarg != nullptr ? optarg : next_value();
    if (time == nullptr) return;
    options_.pause_seconds = seconds_in("--pause", time);
  }

  void take_history() {
    choose(Command::kHistory);
    const char* const span = optarg != nullptr ? optarg : next_value();
    if (span == nullptr) return;
    const auto days = equal_ignoring_case(span, "all")
                          ? kAllHistoryDays
                          : sum_of_units(std::string(span) + (parse_decimal(span) ? "d" : ""),
                                         {{"d", 1}, {"w", 7}, {"mo", 31}, {"y", 366}}, kAllHistoryDays);
    if (!days)
      throw UsageError(fmt::format(
          "--history takes all, or a span of up to 100 years such as 7d, 4w, 6mo or 1y, not \"{}\"", span));
    options_.history_days = static_cast<int>(*days);
  }

  void take_job() {
    const char* exponent = next_value();
    const char* lo = next_value();
    const char* hi = next_value();
    if (hi == nullptr)
      throw UsageError("-tf needs an exponent and two bit levels, as in -tf 147232741 73 74");
    if (options_.job) throw UsageError("-tf can be given only once; put several jobs in worktodo.txt");
    const std::string_view exponents = exponent;
    const std::size_t dash = exponents.find('-', 1);
    const bool is_range = dash != std::string_view::npos;
    if (is_range) refuse_shared_suffix(exponents.substr(0, dash), exponents.substr(dash + 1));
    // No factor lies below 2^1, so level 0 means the same.
    options_.job = Stage{{exponent_in(exponents.substr(0, dash), is_range ? 0 : 3)},
                         std::max(1, int_in("the lower bit level", lo, 0, kMaxFactorBits - 1)),
                         int_in("the upper bit level", hi, 2, kMaxFactorBits)};
    if (is_range)
      options_.last_exponent =
          exponent_in(exponents.substr(dash + 1), std::max<u64>(3, options_.job->number.exponent));
  }

  void take_shard(std::string_view text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) {
      throw UsageError(fmt::format("--shard needs I/N, as in --shard 3/8, not \"{}\"", text));
    }
    options_.shards = int_in("the N of --shard I/N", text.substr(slash + 1), 1, kMaxShards);
    options_.shard = int_in("the I of --shard I/N", text.substr(0, slash), 1, options_.shards);
  }

  void check_plan() const {
    if (options_.budget && !options_.plans) throw UsageError("--budget goes with --plan");
    if (std::ranges::count_if(options_.known_lists, is_standard_input) +
            (is_standard_input(options_.plan_file) ? 1 : 0) >
        1)
      throw UsageError("only one list can come from standard input");
    if (!options_.plans) return;
    if (!options_.job && (options_.plan_file.empty() || !options_.budget))
      throw UsageError(
          "--plan needs a list of \"exponent,bits\" lines and --budget, or else -tf P1-P2 LO HI");
    if (options_.shards != 0) throw UsageError("--shard cannot be combined with --plan");
  }

  void check_combination() {
    const Command command = options_.command;
    if (command == Command::kHelp) return;
    const bool describes_work = command == Command::kWork || command == Command::kCheck;
    if (options_.job) {
      if (!describes_work && command != Command::kMerge) {
        throw UsageError(fmt::format("-tf cannot be combined with {}", command_flag_));
      }
      options_.job->number.kind = options_.kind;
      Stage sample = *options_.job;
      if (options_.last_exponent != 0) sample.number.exponent = 3;
      if (const auto why = why_unsupported(sample)) throw UsageError("-tf: " + *why);
    }
    if (options_.shards != 0 && (!options_.job || !describes_work)) {
      throw UsageError("--shard goes with -tf P LO HI, and with no other command");
    }
    if (!options_.known_lists.empty() && !describes_work && command != Command::kMerge)
      throw UsageError(fmt::format("--known cannot be combined with {}", command_flag_));
    check_plan();
    if (!options_.factors_file.empty() && command != Command::kSelfTest) {
      throw UsageError("--factors goes with -st or -st2");
    }
    if (!options_.workloads.empty() && command != Command::kPerfTest && command != Command::kReport) {
      throw UsageError("--workloads goes with --perftest or --report");
    }
    if (options_.json && command != Command::kPerfTest && command != Command::kStatus &&
        command != Command::kHistory && command != Command::kListDevices && command != Command::kCheck) {
      throw UsageError("--json goes with --plan, --check, --perftest, --status, --history or --list-devices");
    }
    if (options_.watch && (command != Command::kStatus || options_.json || options_.healthy))
      throw UsageError("--watch goes with --status, and not with --json or --healthy");
    if (options_.html && (command != Command::kStatus || options_.json || options_.watch))
      throw UsageError("--html goes with --status, and not with --json or --watch");
    if (options_.directories.size() > 1 && command != Command::kStatus)
      throw UsageError("only --status and --healthy take more than one --dir");
    if (options_.stop_in_seconds && !describes_work && command != Command::kMerge)
      throw UsageError(fmt::format("--stop-in cannot be combined with {}", command_flag_));
    if (options_.boinc && !describes_work)
      throw UsageError(fmt::format("--boinc cannot be combined with {}", command_flag_));
    if (!options_.devices.empty() && (command == Command::kStop || command == Command::kStopAfterJob))
      throw UsageError(fmt::format("{} stops every device; to free one, use --pause -d", command_flag_));
  }

  std::span<char*> arguments_;
  Options options_;
  std::string flag_;          // the one being read, as typed
  std::string command_flag_;  // the one that chose the command
};

}  // namespace

Options parse_options(std::span<char*> arguments) { return Parser(arguments).parse(); }

}  // namespace mfaktd
