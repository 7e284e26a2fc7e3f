#include "cli/each_device.h"

#include "cli/crew_options.h"
#include "daemon/crew/survey.h"
#include "os/log.h"

namespace mfaktd {
namespace {

std::unique_ptr<Session> open_first(const Seat& seat, const CrewOptions& options) {
  for (const Device& each : seat) {
    if (&each != &seat.front()) log::warning("Using {} in its place", each.title());
    for (CrewOptions attempt = options;; attempt.skip_tuning = true) {
      try {
        return std::make_unique<Session>(each, attempt);
      } catch (const WorkerError& error) {
        log::warning("{} cannot be opened{}: {}", each.title(), attempt.skip_tuning ? "" : " and tuned",
                     error.what());
      }
      if (attempt.skip_tuning || attempt.tune_thoroughly) break;
    }
  }
  return nullptr;
}

}  // namespace

ExitCode with_each_device(const CrewOptions& options, const std::function<ExitCode(Session&)>& use) {
  const Choice choice = announce_choice(take_inventory(options), options);
  if (choice.seats.empty()) return report({CrewFailure::Kind::kNoDevice, choice.reason});
  ExitCode result = ExitCode::kDone;
  for (const Seat& seat : choice.seats) {
    const auto session = open_first(seat, options);
    const ExitCode code = session ? use(*session) : ExitCode::kNoDevice;
    if (code != ExitCode::kDone) result = code;
  }
  return result;
}

}  // namespace mfaktd
