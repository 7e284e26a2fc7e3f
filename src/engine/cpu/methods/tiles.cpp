// The tiles: a thread sieves a part of one of a form's patches, and tests its survivors.
#include "engine/cpu/methods/method.h"
#include "engine/cpu/methods/tile_sieve.h"

namespace mfaktd::cpu {
namespace {

constexpr u64 kOriginsAtOnce = 256;  // they share one modular inversion

// Whether the rectangle around the tile's points meets the ring.
bool meets_ring(const Patches& patches, const Tile& tile, u32 columns) {
  const Point low = patches.at(tile.grid.origin, 0, tile.first_row);
  const Point high = patches.at(tile.grid.origin, columns - 1, tile.end_row - 1);
  const Point nearest{std::clamp<i64>(0, low.x, high.x), std::clamp<i64>(0, low.y, high.y)};
  const Point farthest{std::max(-low.x, high.x), std::max(-low.y, high.y)};
  return patches.value(nearest) <= tile.greatest && patches.value(farthest) >= tile.least;
}

class TileSweep final : public Sweep {
 public:
  TileSweep(Batch its_batch, const Kernel& its_kernel, const Patches& patches,
            std::shared_ptr<const FormTables> tables, std::span<FormSieve> sieves)
      : Sweep(std::move(its_batch), its_kernel),
        patches_(patches),
        tables_(std::move(tables)),
        sieves_(sieves) {
    const forms::Tiling& tiling = tables_->common.tiling;
    sieve_limit = tables_->common.limit;
    // Cells that leave out the ring's hole fit only the tiles that they were made for.
    const bool is_fixed = tables_->common.has_tables_per_tile() || tiling.down == 1;
    for (const Block& block : patches.blocks(batch.work.form_rows.rows)) {
      const u32 top_row = block.first_row - (is_fixed ? block.first_row % tiling.height : 0);
      blocks_.push_back(
          {block, top_row, u64{divide_up(block.end_row - top_row, tiling.height)} * tiling.across});
      parts.push_back(blocks_.back().tiles_a_patch * block.patches);
    }
  }

  // A slice of tiles costs nothing to start, and many tiles are empty, so each thread's share is cut finely.
  [[nodiscard]] u64 slice_length(u64 share) const override {
    return std::max(share / 32, divide_up<u64>(kShortestSlice / 32, tables_->common.tiling.words()));
  }

  void search(size_t thread, const Slice& slice, Findings& findings,
              const std::stop_token& stop) const override {
    const auto& [block, top_row, tiles_a_patch] = blocks_[slice.part];
    const forms::Tiling& tiling = tables_->common.tiling;
    const u64 end = slice.first + slice.count;
    const u64 end_patch = block.first_patch + divide_up(end, tiles_a_patch);
    std::vector<Point> origins;
    u64 first_origin = 0;
    for (u64 tile = slice.first; tile < end && !stop.stop_requested(); ++tile) {
      const u64 within = tile % tiles_a_patch;
      const Corner corner{block.first_patch + tile / tiles_a_patch,
                          static_cast<u32>(within % tiling.across * tiling.width),
                          static_cast<u32>(top_row + within / tiling.across * tiling.height)};
      if (corner.patch >= first_origin + origins.size()) {
        first_origin = corner.patch;
        origins = patches_.origins(first_origin, std::min(end_patch - first_origin, kOriginsAtOnce));
      }
      search_tile(sieves_[thread], block, corner, origins[corner.patch - first_origin], findings);
    }
  }

 private:
  // A block's tiles are numbered across, then down, then by patch.
  struct TiledBlock {
    Block block;
    u32 top_row;  // of the first tile
    u64 tiles_a_patch;
  };

  // Where a tile starts.
  struct Corner {
    u64 patch;
    u32 column;
    u32 row;
  };

  void search_tile(FormSieve& sieve, const Block& block, const Corner& corner, Point origin,
                   Findings& findings) const {
    const FormRows& work = batch.work.form_rows;
    const Patches& patches = patches_;
    const FormTables& tables = *tables_;
    const forms::Tiling& tiling = tables.common.tiling;
    const u32 columns = std::min(tiling.width, patches.columns() - corner.column);
    Tile tile{.grid = {patches.at(origin, corner.column, corner.row), patches.step(), patches.d()},
              .first_row = std::max(block.first_row, corner.row) - corner.row,
              .end_row = std::min(block.end_row - corner.row, tiling.height),
              .least = work.number.candidate(work.least_k),
              .greatest = work.number.candidate(work.greatest_k)};
    findings.covered += u64{columns} * (tile.end_row - tile.first_row);
    if (const i64 y = tile.grid.origin.y; patches.is_mirrored(y)) {
      tile.first_row = std::max(tile.first_row, static_cast<u32>(-y / patches.step().y + 1));
    }
    if (tile.first_row >= tile.end_row || !meets_ring(patches, tile, columns)) return;

    const std::span<const u32> places = sieve.survivors(
        tables, tables.common.cell(corner.column / tiling.width, corner.row / tiling.height), tile);
    if (places.empty()) return;
    // This is modulo 2^128, since the tile may start above the batch's first row.
    const u128 width = patches.columns();
    const u128 first_point =
        (u128{corner.patch} * patches.rows() + corner.row - work.rows.begin) * width + corner.column;
    std::vector<u32> spotted;
    for (const auto [begin, end] : batch.spots.among(
             {first_point + tile.first_row * width, first_point + (tile.end_row - 1) * width + columns})) {
      for (u128 row = (begin - first_point) / width; row * width < end - first_point; ++row) {
        for (u128 at = std::max(begin - first_point, row * width);
             at < std::min(end - first_point, row * width + columns); ++at)
          spotted.push_back(static_cast<u32>((row << Grid::kColumnBits) + at - row * width));
      }
    }
    test({.exponent = work.number.exponent, .indexes = places, .bits = work.bits, .grid = tile.grid}, spotted,
         findings);
  }

  Patches patches_;
  std::shared_ptr<const FormTables> tables_;
  std::span<FormSieve> sieves_;
  std::vector<TiledBlock> blocks_;
};

class TileMethod final : public Method {
 public:
  explicit TileMethod(size_t threads) : sieves_(threads) {}

  [[nodiscard]] MethodInfo info() const override { return {"tiles", WorkKind::kPatches}; }

  // A tile fits the level-1 cache. A batch has only a few rows of a wide patch, so its tiles are low. The
  // costs are clocks, measured on Zen 5.
  std::unique_ptr<const Sweep> sweep(Batch batch, const Kernel& kernel) override {
    constexpr u32 kTileBits = u32{1} << 18;
    constexpr u32 kLeastBatch = u32{1} << 25;  // points
    constexpr double kSurvivorShare = 0.16;
    constexpr double kStrike = 2;
    constexpr double kPerTile = 10;
    constexpr double kPerJob = 30'000;  // a form has a tenth as many points as the job has candidates
    constexpr u32 kDeepest = 1 << 17;   // keeps the walks of 36 cells under about 32 MiB
    const Patches patches = batch.work.form_rows.patches();
    const forms::Tiling tiling(patches, kTileBits, std::clamp(kLeastBatch / patches.columns(), 8U, 1024U));
    const double saving = std::max(kSurvivorShare * kernel.test_cost(batch.number.exponent) - kStrike, 0.5);
    auto tables =
        planner_.tables_for(batch, patches, tiling, {saving / kPerTile, saving / kPerJob, kDeepest});
    return std::make_unique<TileSweep>(std::move(batch), kernel, patches, std::move(tables), sieves_);
  }

 private:
  forms::Planner<FormTables, forms::Tiling> planner_;
  std::vector<FormSieve> sieves_;
};

}  // namespace

std::unique_ptr<Method> make_tiles(size_t threads) { return std::make_unique<TileMethod>(threads); }

}  // namespace mfaktd::cpu
