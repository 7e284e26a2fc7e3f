// Chooses the tiles and the depth for a form's work, and keeps the latest number's tables. Each set takes
// milliseconds to make, and holds some megabytes.
#pragma once

#include <cmath>
#include <list>
#include <memory>
#include <stdexcept>

#include "engine/methods/method.h"
#include "engine/methods/phases.h"
#include "engine/methods/stack_tables.h"
#include "engine/methods/tile_tables.h"

namespace mfaktd::forms {

// The best depth of a sieve on one engine, with one arithmetic. A large prime l costs a tile or a patch the
// same whatever its size, and spares 2 / l of its tests. So the best depth is proportional to that size, and
// to the cost of a test. The optimum is flat: a quarter less or a third more costs under 1%.
struct DepthRule {
  double by_size;  // for each candidate of a tile or an orbit, or each point of a small patch
  double by_job;   // for each index of the job; a small patch's tables take longer by its points
  u32 greatest = ~0U;
  double by_cache = HUGE_VAL;  // for orbits, whose lists cost more as they outgrow the nearest caches
};

// `EngineTables` are made from the common tables for a `Layout`: a Tiling or a StackBudget.
template <class EngineTables, class Layout>
class Planner {
 public:
  // `patches` may be orbits. Passes any further arguments on to the tables. Throws std::invalid_argument if
  // the candidates are too small to sieve.
  std::shared_ptr<const EngineTables> tables_for(const Batch& batch, const auto& patches,
                                                 const Layout& layout, const DepthRule& rule,
                                                 auto&&... more) {
    constexpr size_t kMostKept = 12;  // both forms of the six levels that a stage can have
    const u32 limit = sieve_limit_for(batch, depth(patches, layout, rule, batch.job_size),
                                      std::min(rule.greatest, greatest_limit(patches.bits())));
    if (limit == 0) throw std::invalid_argument("a form's candidates are too small to sieve");
    if (std::exchange(number_, patches.number()) != patches.number()) kept_.clear();
    const Key key{patches.form(), patches.bits(), layout, limit};
    if (const auto found = std::ranges::find(kept_, key, &Entry::first); found != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, found);
    } else {
      if (kept_.size() == kMostKept) kept_.pop_back();
      kept_.emplace_front(key, std::make_shared<const EngineTables>(Common(patches, layout, limit), more...));
    }
    return kept_.front().second;
  }

 private:
  using Common = std::conditional_t<std::is_same_v<Layout, Tiling>, forms::Tables, StackTables>;
  using Key = std::tuple<Form, int, Layout, u32>;
  using Entry = std::pair<Key, std::shared_ptr<const EngineTables>>;

  static u32 depth(const Patches& patches, const Tiling& tiling, const DepthRule& rule, double job_size) {
    return fitted_depth(rule.by_size * candidates_in_tile(patches, tiling.width, tiling.height),
                        rule.by_job * job_size);
  }
  static u32 depth(const Patches& patches, const StackBudget& /*budget*/, const DepthRule& rule,
                   double job_size) {
    constexpr double kExtraPoints = 230;  // fits the best depths of the smallest patches on an H200
    const auto points = static_cast<double>(patches.points());
    return fitted_depth(rule.by_size * (points + kExtraPoints), rule.by_job * job_size / points);
  }
  static u32 depth(const Orbits& orbits, const StackBudget& /*budget*/, const DepthRule& rule,
                   double job_size) {
    return fitted_depth(1 / (1 / (rule.by_size * orbits.candidates()) + 1 / rule.by_cache),
                        rule.by_job * job_size / orbits.points());
  }

  Number number_;
  std::list<Entry> kept_;  // the last used first
};

}  // namespace mfaktd::forms
