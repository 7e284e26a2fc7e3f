// Holds one device's swept work until the count of its witnesses vouches for it. Each device has its own,
// so that a slow one's losses cannot hide among a fast one's witnesses.
#pragma once

#include <map>
#include <memory>

#include "daemon/crew/job.h"
#include "search/count_test.h"

namespace mfaktd {

// Witnesses expected less witnesses found, by kernel.
using Deficits = std::map<std::string, double>;

class Auditor {
 public:
  struct Shortfall {
    std::string kernel;  // the one that lacks the most
    std::string what;
  };

  // Takes work that has passed the exact checks. After a shortfall, all that was held has been rejected.
  std::optional<Shortfall> add(const std::shared_ptr<Job>& job, Harvest harvest, const Deficits& deficits);
  // Decides on the evidence so far, if any of this job's work is held. What is in doubt is quietly redone.
  void conclude(const Job& job);
  // Voids the work since the last good check.
  void reject_all();

 private:
  struct Held {
    std::shared_ptr<Job> job;
    Harvest harvest;
  };

  void accept_all();
  void doubt_all();

  std::vector<Held> held_;
  CountTest test_;
  Deficits deficits_;
};

}  // namespace mfaktd
