// The tiles: a group sieves a part of one of a form's patches.
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "engine/opencl/methods/forms.h"

namespace mfaktd::opencl {
namespace {

struct TileBuffers : FormBuffers {
  TileBuffers(const forms::Tables& tables, const Patches& its_patches, TableMemory& memory)
      : FormBuffers(tables, memory, forms::kWalkGroup),
        patches(its_patches),
        tiling(tables.tiling),
        host_cells(tables.cells),
        conic(conic_buffer(loan, patches)),
        cells(loan.upload(tables.cells)),
        live_words(loan.upload(tables.live_words)),
        walks(loan.upload(tables.walks)) {}

  [[nodiscard]] const forms::Cell& cell(u64 position) const {
    return host_cells[host_cells.size() > 1 ? position : 0];
  }

  Patches patches;
  forms::Tiling tiling;
  std::vector<forms::Cell> host_cells;
  cl::Buffer conic, cells, live_words, walks;
};

// What all launches of the batch share.
TileLaunch geometry_of(const FormRows& rows, const TileBuffers& tables) {
  constexpr double kMargin = 0x1p-16;  // the kernel's floats move a value by less than 2^-19 of it
  const Patches& patches = tables.patches;
  const u128 least = rows.number.candidate(rows.least_k);
  const u128 greatest = rows.number.candidate(rows.greatest_k);
  const double scale = 1 / static_cast<double>(patches.step().x);
  return {.patch_points = patches.points(),
          .skipped_points = static_cast<u64>(rows.rows.begin % patches.rows()) * patches.columns(),
          .x_scale = static_cast<float>(scale),
          .y_scale = static_cast<float>(scale * std::sqrt(patches.d())),
          .inner_square = static_cast<float>(static_cast<double>(least) * scale * scale * (1 - kMargin)),
          .outer_square = static_cast<float>(static_cast<double>(greatest) * scale * scale * (1 + kMargin)),
          .width = tables.tiling.width,
          .height = tables.tiling.height,
          .across = tables.tiling.across,
          .own_cells = tables.host_cells.size() > 1 ? 1U : 0U,
          .cells_length = length_of<forms::Cell>(tables.cells),
          .live_length = length_of<forms::LiveWord>(tables.live_words),
          .walks_length = length_of<forms::Walk>(tables.walks)};
}

// A word inside the ring takes a third less time than a word of a class, so this many tiles last about as
// long as a launch on classes. The second limit keeps a launch's 32-bit tallies from overflowing.
u64 tiles_a_launch(const Shape& shape, const TileBuffers& tables) {
  const u64 words = std::max(std::ranges::max(tables.host_cells, {}, &forms::Cell::words).words, 1U);
  return std::min(2 * shape.launch_bits() / (32 * words), (u64{1} << 26) / tables.tiling.words());
}

class TileSweep final : public Sweep {
 public:
  TileSweep(const Batch& batch, const Shape& shape, std::shared_ptr<const TileBuffers> tables,
            cl::Kernel list_origins, std::span<cl::Buffer> origins, std::shared_ptr<SizedKernel> kernel)
      : tables_(std::move(tables)),
        form_(tables_->launch_on(batch.work.form_rows, tables_->conic)),
        list_origins_(std::move(list_origins)),
        origins_(origins),
        kernel_(std::move(kernel)) {
    const std::vector<Block> blocks = tables_->patches.blocks(batch.work.form_rows.rows);
    first_patch_ = blocks.front().first_patch;
    patches_ = static_cast<u32>(blocks.back().first_patch + blocks.back().patches - first_patch_);
    TileLaunch record = geometry_of(batch.work.form_rows, *tables_);
    const u64 most_tiles = tiles_a_launch(shape, *tables_);
    for (const Block& block : blocks) {
      record.first_patch = static_cast<u32>(block.first_patch - first_patch_);
      record.patches = static_cast<u32>(block.patches);
      record.first_row = block.first_row;
      record.end_row = block.end_row;
      record.first_band = block.first_row / record.height;
      const u64 tiles =
          block.patches * record.across * (divide_up(block.end_row, record.height) - record.first_band);
      if (tiles > std::numeric_limits<u32>::max()) throw std::invalid_argument("a batch has too many tiles");
      for (u64 first = 0; first < tiles; first += most_tiles) {
        record.first_tile = static_cast<u32>(first);
        steps_.push_back({record, static_cast<u32>(std::min(most_tiles, tiles - first))});
      }
    }
    launches = steps_.size();
    sieve_limit = tables_->limit;
  }

  void start() override { stamps_.clear(); }

  std::optional<Expected> launch(QueueSlot& slot, const ResultBuffers& results, Launch common) override {
    if (stamps_.try_emplace(slot.index, common.serial).second) list_origins(slot, common.serial);
    auto& [record, tiles] = steps_[common.index];
    record.origins_length = length_of<Point>(origins_[slot.index]);
    set_arguments(kernel_->kernel, common, form_, record, origins_[slot.index], tables_->patterns,
                  tables_->pattern_words, tables_->cells, tables_->live_words, tables_->walks,
                  tables_->sparse.records, results.report, results.samples);
    enqueue(slot.queue, kernel_->kernel, tiles, kernel_->group);

    Expected expected{0, tiles * (common.serial + stamps_[slot.index])};
    for (u32 done = 0; done < tiles;) {  // a position at a time
      const u32 patch = (record.first_tile + done) % record.patches;
      const u32 count = std::min(tiles - done, record.patches - patch);
      const TilePlace tile = place_of(record, record.first_tile + done);
      const u32 rows =
          std::min(record.end_row, tile.row + record.height) - std::max(record.first_row, tile.row);
      expected.covered += count * rows * std::min(form_.columns - tile.column, record.width);
      expected.checksum +=
          count * (tile.patch + (tile.row << 10) + tile.column + tables_->cell(tile.position).words);
      expected.checksum += static_cast<u32>(u64{count} * (count - 1) / 2);
      done += count;
    }
    return expected;
  }

 private:
  struct Step {
    TileLaunch record;
    u32 tiles;
  };
  struct TilePlace {
    u64 position;  // among the tiles of its patch
    u32 column;
    u32 row;
    u32 patch;  // within the batch
  };

  // Each queue has its own table, so none waits for another.
  void list_origins(QueueSlot& slot, u32 stamp) {
    if (length_of<Point>(origins_[slot.index]) <= patches_) {
      // It grows seldom, because freeing a buffer can stall the device.
      const size_t length = std::bit_ceil(std::max<size_t>(patches_ + size_t{1}, 1 << 18));
      origins_[slot.index] =
          cl::Buffer(slot.queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, length * sizeof(Point));
    }
    set_arguments(list_origins_, first_patch_, patches_, stamp, tables_->conic, form_.conics_length,
                  origins_[slot.index], length_of<Point>(origins_[slot.index]));
    enqueue(slot.queue, list_origins_, divide_up<u32>(patches_, forms::kOriginsAGroup), forms::kOriginItems);
  }

  static TilePlace place_of(const TileLaunch& record, u32 number) {
    const u32 position = number / record.patches;
    const u32 column = position % record.across * record.width;
    const u32 row = (record.first_band + position / record.across) * record.height;
    return {u64{record.first_band} * record.across + position, column, row,
            record.first_patch + number % record.patches};
  }

  std::shared_ptr<const TileBuffers> tables_;
  FormLaunch form_;
  cl::Kernel list_origins_;
  std::span<cl::Buffer> origins_;  // of each queue
  std::shared_ptr<SizedKernel> kernel_;
  u64 first_patch_ = 0;
  u32 patches_ = 0;
  std::map<size_t, u32> stamps_;  // of the queues whose tables have this batch's origins
  std::vector<Step> steps_;
};

class TileMethod final : public Method {
 public:
  // Half the work-items with twice the candidates each can win where neither change wins alone.
  TileMethod()
      : Method({.name = "tiles",
                .takes = WorkKind::kPatches,
                .files = {"form_layout.h", "tiles/layout.h", "form_point.cl", "share.cl", "sparse_primes.cl",
                          "tiles/sieve.cl", "ring.cl", "testing.cl", "tiles/sweep.cl"},
                .group = &Shape::form_group,
                .lanes = &Shape::form_lanes,
                .sizes = {{&Shape::tile_bits, 2, 1 << 15, 1 << 19},
                          {&Shape::form_group, 2, 64, 1024},
                          {&Shape::form_lanes, 1, 1, 3},
                          {&Shape::form_group, 2, 64, 1024, &Shape::form_lanes}},
                .helper = Recipe{"origins",
                                 {"layout.h", "form_layout.h", "words.cl", "conic.cl", "origins.cl",
                                  "tiles/origin_table.cl"}}}) {}

  [[nodiscard]] Batch trial(const Stage& level, const Shape& /*shape*/, double count) const override {
    return form_trial(level, count);
  }

  void open(const Site& site) override {
    site_ = &site;
    planner_ = {};
    origins_.assign(site.shape.queues, {});
  }

  std::unique_ptr<Sweep> sweep(const Batch& batch, const Arithmetic& arithmetic,
                               std::shared_ptr<SizedKernel> kernel) override {
    if (!list_origins_)
      list_origins_.emplace(site_->compiler.build(traits.helper.value_or(Recipe())), "list_origins");
    const Patches patches = batch.work.form_rows.patches();
    // The kernel keeps two words for each row in its list. The depths are the best on an H200.
    const forms::Tiling tiling(patches, site_->shape.tile_bits, survivor_room(kernel->group) / 2, true);
    auto tables = planner_.tables_for(batch, patches, tiling, {0.06 * arithmetic.cost, 1.0 / 16}, patches,
                                      site_->table_memory);
    return std::make_unique<TileSweep>(batch, site_->shape, std::move(tables), *list_origins_, origins_,
                                       std::move(kernel));
  }

 private:
  const Site* site_ = nullptr;
  std::optional<cl::Kernel> list_origins_;
  forms::Planner<TileBuffers, forms::Tiling> planner_;
  std::vector<cl::Buffer> origins_;
};

}  // namespace

void add_tiles(Methods& methods) { methods.push_back(std::make_unique<TileMethod>()); }

}  // namespace mfaktd::opencl
