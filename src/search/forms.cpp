#include "search/forms.h"

#include "search/gmp.h"

namespace mfaktd {
namespace {

// All of these are part of the stored formats. A patch has about 0.025 N / p^2 candidates between N and 2N.
constexpr u64 kLeastExponent = 512;  // see is_countable()
constexpr int kMostPatchBits = 52;   // of N / p^2, as are the sizes
constexpr u128 kLeastPatchSize = 1 << 16;
constexpr u128 kLeastSmallPatchSize = 1 << 11;
constexpr u128 kLeastOcticOrbitSize = 144;
constexpr u128 kLeastCubicOrbitSize = 640;
constexpr int kMostLevels = 6;  // those below hold a 64th of the work
static_assert(kLeastPatchSize <= power_of_two(Orbits::kMostSizeBits));

// The whole part of N / p^2.
u128 size_of(const Number& number, int bits) {
  return power_of_two(bits - 1) / number.exponent / number.exponent;
}

// The form takes the levels above this one.
int last_level_by_classes(const Stage& stage, SpaceKind kind, Form form = Form::kOctic) {
  const u128 least = kind == SpaceKind::kForms        ? kLeastPatchSize
                     : kind == SpaceKind::kSmallForms ? kLeastSmallPatchSize
                     : form == Form::kOctic           ? kLeastOcticOrbitSize
                                                      : kLeastCubicOrbitSize;
  int lo = stage.hi;
  while (lo > std::max(stage.lo, stage.hi - kMostLevels) && size_of(stage.number, lo) >= least) --lo;
  return lo;
}

template <class Level>
FormRows whole_of(const Level& level) {
  return FormRows::of(level, {0, level.all_rows()});
}

bool is_among(const FormRows& rows, const Stage& levels) {
  return levels.lo < rows.bits && rows.bits <= levels.hi;
}

// A row with candidates at both edges of the ring: the middle one of a patch, or an orbit's.
u128 edge_row(const FormRows& whole) {
  if (!whole.by_orbits) {
    const Patches patches = whole.patches();
    return u128{patches.count() / 4 + 2} * patches.rows() + patches.rows() / 2;
  }
  auto row = static_cast<u64>(whole.rows.end / 2);
  while (whole.orbits().in_rows(row, 1).empty()) --row;  // row 0 has an orbit
  return row;
}

Stage overlap(const Stage& one, const Stage& other) {
  return {one.number, std::max(one.lo, other.lo), std::min(one.hi, other.hi)};
}

}  // namespace

bool Forms::serves(const Stage& stage, SpaceKind kind) {
  if (kind == SpaceKind::kOrbits && bit_length(stage.number.exponent) > Orbits::kMostExponentBits)
    return false;
  const int without = kind == SpaceKind::kForms ? stage.hi : last_level_by_classes(stage, SpaceKind::kForms);
  return stage.number.exponent >= kLeastExponent &&
         bit_length(size_of(stage.number, stage.hi)) <= kMostPatchBits &&
         last_level_by_classes(stage, kind) < without;
}

Forms::Forms(const Stage& stage, SpaceKind kind) : SearchSpace(stage, ClassSet::Subset::kAll), kind_(kind) {
  const int octic_lo = last_level_by_classes(stage, kind, Form::kOctic);
  const int cubic_lo = last_level_by_classes(stage, kind, Form::kCubic);
  const int patches_lo =
      kind == SpaceKind::kOrbits ? last_level_by_classes(stage, SpaceKind::kForms) : octic_lo;
  for (int bits = stage.hi; bits > octic_lo; --bits) {
    for (const Form form : {Form::kOctic, Form::kCubic}) {
      if (form == Form::kCubic && bits <= cubic_lo) continue;
      forms_.push_back(bits > patches_lo ? whole_of(Patches(stage.number, form, bits))
                                         : whole_of(Orbits(stage.number, form, bits)));
    }
  }
  const auto add_classes = [&](int lo, int hi, ClassSet::Subset subset) {
    if (lo < hi) classes_.emplace_back(Stage{stage.number, lo, hi}, subset);
  };
  add_classes(cubic_lo, stage.hi, ClassSet::Subset::kWithoutForm);
  add_classes(octic_lo, cubic_lo, ClassSet::Subset::kWithoutOctic);
  add_classes(stage.lo, octic_lo, ClassSet::Subset::kAll);
}

Interval Forms::scale(Interval indexes, u128 units) const {
  const auto unit = [&](u128 index) { return to_u128(to_mpz(index) * to_mpz(units) / to_mpz(size())); };
  return {unit(indexes.begin), unit(indexes.end)};
}

std::vector<Work> Forms::work(Interval indexes, const Stage& levels) const {
  std::vector<Work> all;
  for (const Classes& each : classes_) {
    const Stage common = overlap(each.stage(), levels);
    if (common.lo < common.hi)
      std::ranges::move(each.work(scale(indexes, each.size()), common), std::back_inserter(all));
  }
  for (const FormRows& each : forms_) {
    const Interval rows = scale(indexes, each.rows.end);
    if (is_among(each, levels) && rows.size() != 0) all.push_back({.form_rows = each.with_rows(rows)});
  }
  return all;
}

// Every level has a row, since an engine may sieve each size of patch in another way.
std::vector<Work> Forms::edges(const Stage& levels, u64 length) const {
  std::vector<Work> all;
  for (const Classes& each : classes_) {
    const Stage common = overlap(each.stage(), levels);
    if (common.lo < common.hi) std::ranges::move(each.edges(common, length), std::back_inserter(all));
  }
  for (const FormRows& each : forms_) {
    if (!is_among(each, levels)) continue;
    const bool is_top = each.bits == levels.hi;
    const u128 row = edge_row(each);
    FormRows& edge = all.emplace_back(Work{.form_rows = each.with_rows({row, row + 1})}).form_rows;
    // Most of an orbit's points lie in the ring, and under half of a patch's middle row.
    edge.narrow_to(is_top && each.form == Form::kOctic ? edge.greatest_k : edge.least_k,
                   (each.by_orbits ? 2 : 4) * length);
  }
  return all;
}

std::size_t Forms::part_of(u128 q) const {
  const auto form = std::ranges::find_if(
      forms_, [&](const FormRows& each) { return each.bits == bit_length(q) && each.form == form_of(q); });
  if (form != forms_.end()) return classes_.size() + (form - forms_.begin());
  return std::find_if(classes_.begin(), classes_.end() - 1,
                      [&](const Classes& each) { return each.stage().holds(q); }) -
         classes_.begin();
}

std::optional<u128> Forms::unit_of(u128 q) const {
  const std::size_t part = part_of(q);
  return part < classes_.size() ? classes_[part].locate(q) : forms_[part - classes_.size()].locate(q);
}

// A unit belongs to the greatest index that scale() takes to it or below.
std::optional<u128> Forms::locate(u128 q) const {
  const std::size_t part = part_of(q);
  const auto unit = unit_of(q);
  if (!unit) return std::nullopt;
  const u128 units = part < classes_.size() ? classes_[part].size() : forms_[part - classes_.size()].rows.end;
  return to_u128((to_mpz(*unit + 1) * to_mpz(size()) - 1) / to_mpz(units));
}

std::vector<SearchSpace::Part> Forms::parts(Interval indexes) const {
  std::vector<Part> all;
  all.reserve(classes_.size() + forms_.size());
  for (const Classes& each : classes_) all.push_back(each.parts(scale(indexes, each.size()))[0]);
  for (const FormRows& each : forms_) {
    const FormRows share = each.with_rows(scale(indexes, each.rows.end));
    all.push_back({each.form,
                   {each.number, each.bits - 1, each.bits},
                   share.expected_primes(),
                   share.rows,
                   each.by_orbits});
  }
  return all;
}

}  // namespace mfaktd
