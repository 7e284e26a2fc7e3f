// The stacks: a group sieves four or more of a form's small patches together.
#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "engine/opencl/methods/stack_buffers.h"

namespace mfaktd::opencl {
namespace {

struct PatchBuffers : StackBuffers {
  PatchBuffers(const forms::StackTables& tables, const Patches& its_patches, TableMemory& memory,
               u32 its_room)
      : StackBuffers(tables, memory, its_room), patches(its_patches), conic(conic_buffer(loan, patches)) {}

  Patches patches;
  cl::Buffer conic;
};

// What all launches of the batch share.
PatchLaunch range_of(const FormRows& rows, const Patches& patches) {
  const u128 first = rows.rows.begin / patches.rows();
  const u128 last = (rows.rows.end - 1) / patches.rows();
  if (last - first > std::numeric_limits<int>::max())
    throw std::invalid_argument("a batch has too many patches");
  return {.batch_start = static_cast<u64>(first),
          .over_columns = ~0U / patches.columns() + 1,
          .rows = patches.rows(),
          .last_patch = static_cast<u32>(last - first),
          .first_bit = static_cast<u32>(rows.rows.begin % patches.rows()) * patches.columns(),
          .end_bit = static_cast<u32>(rows.rows.end - last * patches.rows()) * patches.columns()};
}

class StackSweep final : public Sweep {
 public:
  StackSweep(const Batch& batch, const Shape& shape, std::shared_ptr<const PatchBuffers> tables,
             std::shared_ptr<SizedKernel> kernel)
      : tables_(std::move(tables)),
        kernel_(std::move(kernel)),
        form_(tables_->launch_on(batch.work.form_rows, tables_->conic)),
        stack_(tables_->stack_for(kernel_->group)),
        range_(range_of(batch.work.form_rows, tables_->patches)),
        // A point takes under half the time of a class's candidate, so this lasts about as long as their
        // launch.
        patches_a_launch_(
            static_cast<u32>(divide_up(2 * shape.launch_bits(), u64{points()} << stack_.patch_bits))
            << stack_.patch_bits) {
    launches = range_.last_patch / patches_a_launch_ + 1;
    sieve_limit = tables_->limit;
  }

  std::optional<Expected> launch(QueueSlot& slot, const ResultBuffers& results, Launch common) override {
    range_.first_patch = common.index * patches_a_launch_;
    const u32 patches = std::min(patches_a_launch_, range_.last_patch + 1 - range_.first_patch);
    const u32 groups = divide_up(patches, 1U << stack_.patch_bits);
    set_arguments(kernel_->kernel, common, form_, stack_, range_, tables_->conic, tables_->patterns,
                  tables_->pattern_words, tables_->listed.records, tables_->hits, tables_->sparse.records,
                  results.report, results.samples);
    enqueue(slot.queue, kernel_->kernel, groups, kernel_->group);

    Expected expected{patches * points(),
                      groups * (static_cast<u32>(range_.batch_start) + range_.first_patch + common.serial)};
    expected.checksum += static_cast<u32>(u64{groups} * (groups - 1) / 2) << stack_.patch_bits;
    if (common.index == 0) expected.covered -= range_.first_bit;
    if (common.index + 1 == launches) expected.covered -= points() - range_.end_bit;
    return expected;
  }

 private:
  [[nodiscard]] u32 points() const { return form_.columns * range_.rows; }

  std::shared_ptr<const PatchBuffers> tables_;
  std::shared_ptr<SizedKernel> kernel_;
  FormLaunch form_;
  StackLaunch stack_;
  PatchLaunch range_;
  u32 patches_a_launch_;  // in whole stacks
};

// Each kind of stack is a program of its own.
struct StackKind {
  const char* name;
  u32 fewest_patches;
  u32 tile_bits_a_word;  // 64 for half of a tile's memory, which is faster than all of it
  u32 Shape::*group;

  [[nodiscard]] u32 words(const Shape& shape) const { return shape.tile_bits / tile_bits_a_word; }
  // The tables grow with the patches, and tiles are faster once too few primes have lists. That point was
  // measured on an H200.
  [[nodiscard]] u64 most_points(const Shape& shape) const {
    const u32 room =
        std::max<u32>(words(shape) / fewest_patches, forms::kStackExtraWords) - forms::kStackExtraWords;
    return std::min<u64>(
        {u64{room} / 4 * 128, forms::kMostStackPoints, floor_sqrt(u128{300} * shape.list_bytes)});
  }
};

constexpr StackKind kStackKinds[] = {{"stacks", 2 * forms::kLeastStack, 64, &Shape::stack_group},
                                     {"stacks-of-four", forms::kLeastStack, 64, &Shape::stack_group},
                                     {"large-stacks", forms::kLeastStack, 32, &Shape::form_group}};

class StackMethod final : public Method {
 public:
  // No query tells the size of the last cache, which the lists should fit: NVIDIA's and AMD's drivers give
  // that of the first.
  explicit StackMethod(const StackKind& kind)
      : Method({.name = kind.name,
                .takes = WorkKind::kPatches,
                .files = {"form_layout.h", "stacks/layout.h", "form_point.cl", "share.cl", "sparse_primes.cl",
                          "conic.cl", "origins.cl", "stacks/sieve.cl", "stacks/candidates.cl", "ring.cl",
                          "testing.cl", "stacks/sweep.cl"},
                .group = kind.group,
                .sizes = &kind != kStackKinds
                             ? std::vector<Dimension>()
                             : std::vector<Dimension>{{kind.group, 2, 128, 1024},
                                                      {&Shape::list_bytes, 2.8, 2 << 20, 16 << 20}}}),
        kind_(kind) {}

  [[nodiscard]] std::optional<u64> most_points(const Shape& shape) const override {
    const u64 most = kind_.most_points(shape);
    return most > (&kind_ == kStackKinds ? 0 : (&kind_ - 1)->most_points(shape)) ? std::optional(most)
                                                                                 : std::nullopt;
  }

  // A patch has about N / 16 p^2 points. Trials use patches of 9,400, whose lists of hits are the longest.
  [[nodiscard]] Batch trial(const Stage& level, const Shape& shape, double count) const override {
    const u64 points = std::min<u64>(9400, kind_.most_points(shape) * 2 / 3);
    return form_trial({number_near(floor_sqrt(power_of_two(level.lo) / 16 / points)), level.lo, level.hi},
                      count);
  }

  void open(const Site& site) override {
    site_ = &site;
    planner_ = {};
  }

  std::unique_ptr<Sweep> sweep(const Batch& batch, const Arithmetic& arithmetic,
                               std::shared_ptr<SizedKernel> kernel) override {
    const Shape& shape = site_->shape;
    const Patches patches = batch.work.form_rows.patches();
    const u32 room =
        has_four() ? u32{forms::kLeastStack} : StackBuffers::room_in(kind_.words(shape), patches.points());
    const forms::StackBudget budget{
        .pattern_limit = 40, .list_bytes = shape.list_bytes, .least_worth = 0.03, .has_sparse = true};
    // The depths are the best on an H200. Making a prime's tables takes the host as long as that card
    // takes to strike the prime in 1,000 patches.
    auto tables = planner_.tables_for(batch, patches, budget, {0.036 * arithmetic.cost, 1e-3}, patches,
                                      site_->table_memory, room);
    return std::make_unique<StackSweep>(batch, shape, std::move(tables), std::move(kernel));
  }

 private:
  [[nodiscard]] bool has_four() const { return kind_.fewest_patches == forms::kLeastStack; }
  [[nodiscard]] std::string options(const Shape& shape) const override {
    return fmt::format(" -DSTACK_WORDS={} -DFEW_PATCHES={:d}", kind_.words(shape), has_four());
  }

  const StackKind& kind_;
  const Site* site_ = nullptr;
  forms::Planner<PatchBuffers, forms::StackBudget> planner_;
};

}  // namespace

void add_stacks(Methods& methods) {
  for (const StackKind& kind : kStackKinds) methods.push_back(std::make_unique<StackMethod>(kind));
}

}  // namespace mfaktd::opencl
