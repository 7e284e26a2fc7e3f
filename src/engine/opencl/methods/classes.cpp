// The classes: a group sieves a tile of one class's candidates.
#include "search/classes.h"

#include "engine/methods/method.h"
#include "engine/opencl/methods/classes/prime_tables.h"
#include "engine/opencl/methods/classes/sieve.h"
#include "engine/opencl/methods/method.h"

namespace mfaktd::opencl {
namespace {

class ClassSweep final : public Sweep {
 public:
  ClassSweep(const Batch& batch, const Shape& shape, Sieve& sieve, std::span<const cl::Buffer> marks,
             std::shared_ptr<SizedKernel> kernel)
      : shape_(shape), sieve_(sieve), marks_(marks), kernel_(std::move(kernel)) {
    const auto candidates = static_cast<double>(batch.work.size());
    const double slice_size = std::min<double>(candidates / static_cast<double>(batch.work.runs.size()),
                                               1.0 * shape.segment_tiles * shape.tile_bits);
    sieve_limit = sieve_limit_for(batch, sieve.best_limit(slice_size, std::max(batch.job_size, candidates)),
                                  sieve.greatest_limit());
    plan_ = std::make_shared<const Plan>(batch, shape, sieve_limit);
    launches = plan_->steps.size();
    keeps_to_one_queue = plan_->queues == 1;
  }

  [[nodiscard]] std::span<const Slice> slices() const override { return plan_->slices; }

  void start() override {
    if (sieve_limit != 0) sieve_.expect(plan_, sieve_limit);
  }

  std::optional<Expected> launch(QueueSlot& slot, const ResultBuffers& results, Launch common) override {
    const Plan::Step& step = plan_->steps[common.index];
    const cl::Buffer& marks = marks_[slot.index];
    ClassLaunch launch = step.launch;
    launch.serial = common.serial;
    launch.step = 2 * plan_->number.exponent * kClassModulus;
    launch.tile_bits = shape_.tile_bits;
    launch.segment_tiles = shape_.segment_tiles;
    launch.slices_length = length_of<Slice>(results.slices);
    launch.marks_length = length_of(marks) / 2;
    const std::optional<Sieved> sieved =
        sieve_limit != 0
            ? sieve_.prepare(slot, marks, *plan_, common.index, sieve_limit, results.slices, launch)
            : Sieved{};
    if (!sieved) return std::nullopt;
    set_arguments(kernel_->kernel, common, launch, results.slices, sieved->moduli, sieved->class_steps,
                  sieved->roots, sieved->medium, sieved->firsts, sieved->patterns, marks, sieved->stamps,
                  results.report, results.samples);
    enqueue(slot.queue, kernel_->kernel, launch.mark_groups + launch.tiles, kernel_->group);
    return Expected{step.candidates, step.checksum + launch.tiles * (launch.serial + sieved->stamp),
                    sieved->survivors};
  }

 private:
  Shape shape_;
  Sieve& sieve_;
  std::span<const cl::Buffer> marks_;
  std::shared_ptr<SizedKernel> kernel_;
  std::shared_ptr<const Plan> plan_;
};

class ClassMethod final : public Method {
 public:
  // The sizes with the largest likely gain come first.
  ClassMethod()
      : Method({.name = "classes",
                .files = {"classes/layout.h", "classes/marks.cl", "classes/sieve.cl", "classes/candidates.cl",
                          "testing.cl", "classes/sweep.cl"},
                .group = &Shape::group,
                .lanes = &Shape::lanes,
                .sizes = {{&Shape::group, 2, 64, 1024},
                          {&Shape::mark_groups, 1.5, 1, 1 << 12},
                          {&Shape::segment_tiles, 1.25, 1, 1 << 12},
                          {&Shape::depth, 2, 1 << 16, 1 << 30},
                          {&Shape::medium_limit, 2, 1 << 16, 1 << 22},
                          {&Shape::queues, 1, 1, 8},
                          {&Shape::lanes, 1, 1, 3},
                          {&Shape::segments, 2, 1, 8},
                          {&Shape::dense_limit, 2, 1 << 8, 1 << 14}},
                .helper = Recipe{"roots", {"classes/layout.h", "classes/marks.cl", "classes/roots.cl"}}}) {}

  [[nodiscard]] Batch trial(const Stage& level, const Shape& /*shape*/, double count) const override {
    return {.number = level.number, .work = Classes(level).work({0, static_cast<u64>(count)}, level).at(0)};
  }

  void open(const Site& site) override {
    if (site.shape.depth < shape_.depth)
      tables_ = {};  // or deeper tables would hold memory that fits() ignores
    shape_ = site.shape;
    sieve_.reset();
    marks_.clear();
    for (const size_t bytes = 2 * shape_.launch_bits() / 8; marks_.size() < shape_.queues;)
      site.idle.enqueueFillBuffer(marks_.emplace_back(site.context, CL_MEM_READ_WRITE, bytes), u32{0}, 0,
                                  bytes);
    site.idle.finish();
    if (site.sieve_threads == 0 && !roots_) {
      const cl::Program program = site.compiler.build(traits.helper.value_or(Recipe()));
      roots_ = {site.compiler.kernel_of(program, "locate"), site.compiler.kernel_of(program, "mark")};
      for (SizedKernel* each : {&roots_->locate, &roots_->mark}) each->group = std::min(each->group, 256U);
    }
    sieve_ = site.sieve_threads == 0 && roots_
                 ? make_device_sieve(site.context, *roots_, tables_, shape_)
                 : make_host_sieve(site.context, site.idle, shape_, site.sieve_threads);
  }

  std::unique_ptr<Sweep> sweep(const Batch& batch, const Arithmetic& /*arithmetic*/,
                               std::shared_ptr<SizedKernel> kernel) override {
    return std::make_unique<ClassSweep>(batch, shape_, *sieve_, marks_, std::move(kernel));
  }

 private:
  Shape shape_;
  std::optional<RootKernels> roots_;
  PrimeTables tables_;
  std::vector<cl::Buffer> marks_;  // of each queue
  std::unique_ptr<Sieve> sieve_;
};

}  // namespace

void add_classes(Methods& methods) { methods.push_back(std::make_unique<ClassMethod>()); }

}  // namespace mfaktd::opencl
