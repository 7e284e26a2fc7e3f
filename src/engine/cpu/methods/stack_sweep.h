// What the stacks of small patches and of orbits share: a thread sieves many at a time, and tests their
// survivors together.
#pragma once

#include "engine/cpu/methods/method.h"
#include "engine/cpu/methods/stack_sieve.h"

namespace mfaktd::cpu {

struct alignas(64) StackScratch {
  StackSieve sieve;
  PointList list;
  std::vector<u32> spotted;  // among the list's indexes
  std::vector<u32> offsets;  // of the survivors of a stack of orbits
};

class StackSweep : public Sweep {
 public:
  // The list's values are x^2 + d y^2.
  StackSweep(Batch its_batch, const Kernel& its_kernel, i64 d,
             std::shared_ptr<const forms::StackTables> its_tables, std::span<StackScratch> its_scratch)
      : Sweep(std::move(its_batch), its_kernel), tables(std::move(its_tables)), scratch(its_scratch), d_(d) {
    sieve_limit = tables->limit;
  }

  const std::shared_ptr<const forms::StackTables> tables;
  const std::span<StackScratch> scratch;  // of each thread

 protected:
  // Tests the listed points: all, or as many as fill whole turns.
  void test_listed(StackScratch& own, bool is_last, Findings& findings) const {
    constexpr size_t kTurn = 1024;  // a multiple of every kernel's group
    const size_t count = is_last ? own.list.size() : own.list.size() / kTurn * kTurn;
    if (count == 0) return;
    const FormRows& work = batch.work.form_rows;
    test({.exponent = work.number.exponent,
          .indexes = own.list.indexes(count),
          .bits = work.bits,
          .points = own.list.points(d_)},
         own.spotted, findings);
    std::erase_if(own.spotted, [&](u32 index) { return index < count; });
    for (u32& index : own.spotted) index -= count;
    own.list.drop(count);
  }

 private:
  i64 d_;
};

// `Level` is Patches or Orbits, and `ItsSweep` is made from a batch, a kernel, the level, tables and scratch.
template <class Level, class ItsSweep>
class StackMethod final : public Method {
 public:
  // `pattern_bits` is the most that one prime's pattern may have.
  StackMethod(MethodInfo info, u64 pattern_bits, size_t threads)
      : info_(std::move(info)), pattern_bits_(pattern_bits), scratch_(threads) {}

  [[nodiscard]] MethodInfo info() const override { return info_; }

  // A row of a pattern is quicker than a list, while all patterns fit the level-2 cache. The costs are
  // clocks.
  std::unique_ptr<const Sweep> sweep(Batch batch, const Kernel& kernel) override {
    constexpr double kPerPatch = 64;         // most of it in cache misses
    constexpr double kPerJob = 10;           // for each point
    constexpr double kSurvivorShare = 0.14;  // of a patch's box, or of an orbit's ring
    // For each clock of a test. A large orbit's lists miss the cache, and cost by the hit.
    constexpr double kDepthAClock = 8;
    const FormRows& rows = batch.work.form_rows;
    const Level level(rows.number, rows.form, rows.bits);
    const forms::StackBudget budget{
        .pattern_limit = static_cast<u32>(std::clamp<u64>(pattern_bits_ / level.points(), 60, 256)),
        .list_bytes = 4 << 20,
        .least_worth = 0.1};
    const double test = kernel.test_cost(batch.number.exponent);
    const double saving = kSurvivorShare * test;
    const forms::DepthRule rule{.by_size = saving / kPerPatch,
                                .by_job = saving / kPerJob,
                                .greatest = forms::StackTables::kGreatestListed,
                                .by_cache = kDepthAClock * test};
    auto tables = planner_.tables_for(batch, level, budget, rule);
    return std::make_unique<ItsSweep>(std::move(batch), kernel, level, std::move(tables), scratch_);
  }

 private:
  MethodInfo info_;
  u64 pattern_bits_;
  forms::Planner<forms::StackTables, forms::StackBudget> planner_;
  std::vector<StackScratch> scratch_;
};

}  // namespace mfaktd::cpu
