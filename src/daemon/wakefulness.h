// Keeps the machine awake while there is work to do on mains power, but never against a closed lid.
#pragma once

#include <utility>

#include "os/activity.h"
#include "os/clock.h"
#include "os/log.h"
#include "os/stay_awake.h"

namespace mfaktd {

class Wakefulness {
 public:
  void update(bool is_wanted) {
    if (!looking_.is_due()) return;
    if (!is_wanted || os::is_on_battery() || must_yield_to_lid()) {
      request_.reset();
    } else if (!request_ && asking_.is_due()) {
      request_ = os::stay_awake();
      log::detail("Idle sleep {} held off", request_ ? "is" : "cannot be");
      if (request_) asking_.hurry();
    }
  }

 private:
  // A desktop may start after mfaktd, and a dock may be unplugged, so this is asked at every look.
  bool must_yield_to_lid() {
    const bool yielded = std::exchange(yields_to_lid_, os::staying_awake_defeats_lid());
    if (yields_to_lid_ && !yielded)
      log::info(
          "Idle sleep is not held off, because on this desktop that would keep a closed laptop running");
    return yields_to_lid_;
  }

  bool yields_to_lid_ = false;
  os::AwakeRequest request_;
  Throttle looking_{std::chrono::seconds(2)};
  Throttle asking_{std::chrono::minutes(1)};  // after a failure
};

}  // namespace mfaktd
