// The orbits: one kernel lists a launch's orbits, and another sieves them in stacks and tests them.
#include <fmt/format.h>

#include <cmath>

#include "engine/opencl/methods/stack_buffers.h"

namespace mfaktd::opencl {
namespace {

// Each offset as x | y << 16, both plus kOffsetBias. There is one for each bit of an orbit's words.
std::vector<u32> pack_offsets(const Orbits& orbits) {
  const auto offsets = orbits.offsets();
  std::vector<u32> packed(size_t{32} * forms::stack_words(offsets->size()));
  std::ranges::transform(*offsets, packed.begin(), [](const Orbits::Offset& each) {
    return static_cast<u32>((each.steps.x + kOffsetBias) | (each.steps.y + kOffsetBias) << 16);
  });
  return packed;
}

struct OrbitBuffers : StackBuffers {
  OrbitBuffers(const forms::StackTables& tables, const Orbits& orbits, TableMemory& memory, u32 its_room)
      : StackBuffers(tables, memory, its_room), offsets(loan.upload(pack_offsets(orbits))) {}

  cl::Buffer offsets;
};

// So many rows have more orbits than this with probability under e^-128, by Hoeffding's bound. The launch
// would then fail its tally.
u32 most_orbits(u32 rows, const Orbits& orbits) {
  return std::min(rows, rows / orbits.rows_an_orbit() + static_cast<u32>(8 * std::sqrt(rows)) + 1);
}

// A candidate of a form takes a little longer than one of the classes, so this lasts about as long as
// orbit_launch of their launches. Its points must be fewer than 2^32, and most_orbits() of it at most the
// list's length.
u32 rows_a_launch(const Orbits& orbits, const Shape& shape) {
  const double room =
      shape.listed_orbits() - 8 * std::sqrt(orbits.rows_an_orbit() * shape.listed_orbits()) - 1;
  const double wanted =
      0.8 * shape.orbit_launch * static_cast<double>(shape.launch_bits()) / orbits.candidates();
  return std::min(static_cast<u32>(std::clamp(wanted, 1.0, room)) * orbits.rows_an_orbit(),
                  ~0U / orbits.points());
}

class OrbitSweep final : public Sweep {
 public:
  OrbitSweep(const FormRows& rows, const Shape& shape, std::shared_ptr<const OrbitBuffers> tables,
             cl::Kernel list_orbits, std::span<const cl::Buffer> lists, std::shared_ptr<SizedKernel> kernel)
      : orbits_(rows.orbits()),
        tables_(std::move(tables)),
        list_orbits_(std::move(list_orbits)),
        lists_(lists),
        kernel_(std::move(kernel)),
        form_(tables_->launch_on(rows)),
        stack_(tables_->stack_for(kernel_->group)),
        batch_start_(static_cast<u64>(rows.rows.begin)),
        rows_(static_cast<u64>(rows.rows.size())),
        rows_a_launch_(rows_a_launch(orbits_, shape)) {
    launches = divide_up<u64>(rows_, rows_a_launch_);
    sieve_limit = tables_->limit;
  }

  std::optional<Expected> launch(QueueSlot& slot, const ResultBuffers& results, Launch common) override {
    const u64 p = orbits_.number().exponent;
    const u128 one = montgomery_one(p);
    const cl::Buffer& list = lists_[slot.index];
    const u64 done = u64{common.index} * rows_a_launch_;
    const auto rows = static_cast<u32>(std::min<u64>(rows_a_launch_, rows_ - done));
    const OrbitLaunch range{.p = p,
                            .over_p = invert_word(p),
                            .one = static_cast<u64>(one),
                            .r_square = static_cast<u64>(one * one % p),
                            .scale = static_cast<u64>(orbits_.squared_up({orbits_.scale(), 0}).x),
                            .first_row = batch_start_ + done,
                            .first_point = done * form_.columns,
                            .rows = rows,
                            .is_cubic = orbits_.is_cubic() ? 1U : 0U,
                            .period = static_cast<u32>(orbits_.period()),
                            .orbits_length = length_of<cl_uint4>(list),
                            .offsets_length = length_of(tables_->offsets)};
    set_arguments(list_orbits_, common, range, form_.columns, list, results.report);
    const u32 rows_a_group = kListingGroup * (kListingBytes / (fits_word(p) ? 4 : 8));
    enqueue(slot.queue, list_orbits_, divide_up(rows, rows_a_group), kListingGroup);
    set_arguments(kernel_->kernel, common, form_, stack_, range, list, tables_->offsets, tables_->patterns,
                  tables_->pattern_words, tables_->listed.records, tables_->hits, results.report,
                  results.samples);
    enqueue(slot.queue, kernel_->kernel, divide_up(most_orbits(rows, orbits_), 1U << stack_.patch_bits),
            kernel_->group);
    return Expected{rows * form_.columns,
                    static_cast<u32>(rows * (range.first_row + common.serial) + u64{rows} * (rows - 1) / 2)};
  }

 private:
  Orbits orbits_;
  std::shared_ptr<const OrbitBuffers> tables_;
  cl::Kernel list_orbits_;
  std::span<const cl::Buffer> lists_;  // of each queue
  std::shared_ptr<SizedKernel> kernel_;
  FormLaunch form_;
  StackLaunch stack_;
  u64 batch_start_;
  u64 rows_;
  u32 rows_a_launch_;
};

class OrbitMethod final : public Method {
 public:
  OrbitMethod()
      : Method(
            {.name = "orbits",
             .takes = WorkKind::kOrbits,
             .files = {"form_layout.h", "stacks/layout.h", "orbits/layout.h", "form_point.cl", "share.cl",
                       "stacks/sieve.cl", "orbits/candidates.cl", "ring.cl", "testing.cl", "orbits/sweep.cl"},
             .group = &Shape::orbit_group,
             .sizes = {{&Shape::orbit_list_bytes, 2.8, 2 << 20, 48 << 20}, {&Shape::orbit_group, 2, 64, 512}},
             .helper = Recipe{"listing",
                              {"layout.h", "orbits/layout.h", "words.cl", "conic.cl", "orbits/listing.cl"},
                              "-DWORD=uint"}}) {}

  // Trials have N / p^2 = 2^14, where the lists outgrow most caches.
  [[nodiscard]] Batch trial(const Stage& level, const Shape& /*shape*/, double count) const override {
    const Orbits orbits(number_near(floor_sqrt(power_of_two(level.lo - 14))), Form::kOctic, level.hi);
    const auto rows = static_cast<u64>(0.8 * count / orbits.candidates() + 1) * orbits.rows_an_orbit();
    return {.number = orbits.number(), .work = {.form_rows = FormRows::of(orbits, {0, rows})}};
  }

  void open(const Site& site) override {
    site_ = &site;
    planner_ = {};
    lists_.clear();
  }

  std::unique_ptr<Sweep> sweep(const Batch& batch, const Arithmetic& arithmetic,
                               std::shared_ptr<SizedKernel> kernel) override {
    const Shape& shape = site_->shape;
    while (lists_.size() < shape.queues)
      lists_.emplace_back(site_->context, CL_MEM_READ_WRITE, shape.listed_orbits() * sizeof(cl_uint4));
    const Orbits orbits = batch.work.form_rows.orbits();
    // These sizes and depths are the best on an H200. A deeper sieve's lists miss the nearest cache.
    constexpr u32 kTallestStack = 64;
    const u32 room = std::min(StackBuffers::room_in(shape.orbit_words, orbits.points()), kTallestStack);
    const forms::StackBudget budget{
        .pattern_limit = 40, .list_bytes = shape.orbit_list_bytes, .least_worth = 1.9 / arithmetic.cost};
    const forms::DepthRule rule{.by_size = 0.15 * arithmetic.cost,
                                .by_job = 3e-4,
                                .greatest = forms::StackTables::kGreatestListed,
                                .by_cache = 14000};
    auto tables = planner_.tables_for(batch, orbits, budget, rule, orbits, site_->table_memory, room);
    return std::make_unique<OrbitSweep>(batch.work.form_rows, shape, std::move(tables),
                                        listing_for(batch.number.exponent), lists_, std::move(kernel));
  }

 private:
  const cl::Kernel& listing_for(u64 exponent) {
    cl::Kernel& kernel = fits_word(exponent) ? narrow_listing_ : wide_listing_;
    if (kernel() != nullptr) return kernel;
    Recipe recipe = traits.helper.value_or(Recipe());
    if (!fits_word(exponent)) recipe = {"wide-listing", recipe.files, "-DWORD=ulong"};
    return kernel = cl::Kernel(site_->compiler.build(recipe), "list_orbits");
  }

  [[nodiscard]] std::string options(const Shape& shape) const override {
    return fmt::format(" -DSTACK_WORDS={} -DFEW_PATCHES={:d}", shape.orbit_words,
                       shape.orbit_words < kOrbitWords);
  }

  const Site* site_ = nullptr;
  cl::Kernel narrow_listing_, wide_listing_;
  forms::Planner<OrbitBuffers, forms::StackBudget> planner_;
  std::vector<cl::Buffer> lists_;
};

}  // namespace

void add_orbits(Methods& methods) { methods.push_back(std::make_unique<OrbitMethod>()); }

}  // namespace mfaktd::opencl
