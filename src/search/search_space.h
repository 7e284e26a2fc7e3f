// What a stage's indexes mean. Jobs, checkpoints and shards are sets of indexes, so a search space's
// numbering is part of the stored formats, and depends on nothing but the stage.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/intervals.h"
#include "search/progress.h"
#include "search/work.h"

namespace mfaktd {

class SearchSpace {
 public:
  // What users know as a class: the unit of progress lines, of Checkpoints=N and of StopAfterFactor=2.
  struct Section {
    u32 label;         // the class number that is shown
    Interval indexes;  // may be empty
    u32 place;         // among the sections, from 0
  };

  // Candidates that are searched alike, and whose primes are spread evenly over their levels' k.
  struct Part {
    Form form;
    Stage levels;
    double primes;   // that some indexes are expected to hold, to within 0.1%, or about 1% for orbits
    Interval units;  // exactly what their work must hold: candidates of the classes, or rows of a form
    bool by_orbits = false;
  };

  virtual ~SearchSpace() = default;

  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] virtual SpaceKind kind() const = 0;
  // The indexes run from 0 to size().
  [[nodiscard]] u128 size() const { return numbering_.size(); }
  [[nodiscard]] Interval whole() const { return {0, size()}; }
  [[nodiscard]] u32 section_count() const { return numbering_.classes_below(kClassModulus); }
  [[nodiscard]] std::vector<Section> sections() const;
  [[nodiscard]] double share(u128 count) const {
    return size() == 0 ? 1 : static_cast<double>(count) / static_cast<double>(size());
  }
  // Needs an index below size().
  [[nodiscard]] Section section_at(u128 index) const { return section(numbering_.class_at(index)); }

  // The candidates of these indexes that lie in these bit levels of the stage. Needs under 2^48 indexes.
  // A few indexes may have none.
  [[nodiscard]] virtual std::vector<Work> work(Interval indexes, const Stage& levels) const = 0;
  // Short work at the low and the high end of these bit levels, on which a kernel can be checked.
  [[nodiscard]] virtual std::vector<Work> edges(const Stage& levels, u64 length) const = 0;
  // The index whose work tests the prime q. Nothing if no work does; then q is no factor in the stage.
  [[nodiscard]] virtual std::optional<u128> locate(u128 q) const = 0;
  // All of the stage's parts, always in the same order.
  [[nodiscard]] virtual std::vector<Part> parts(Interval indexes) const = 0;
  // The place among them of a prime that locate() finds.
  [[nodiscard]] virtual std::size_t part_of(u128 /*q*/) const { return 0; }
  // The unit of that part which holds it. A class's candidate need not be prime.
  [[nodiscard]] virtual std::optional<u128> unit_of(u128 q) const { return locate(q); }
  [[nodiscard]] double expected_primes(Interval indexes) const;

 protected:
  // A space has as many indexes as these classes have candidates, and a section for each class.
  SearchSpace(const Stage& stage, ClassSet::Subset subset);

  [[nodiscard]] const ClassNumbering& numbering() const { return numbering_; }
  // The stage's, or less for a tiny exponent.
  [[nodiscard]] u128 last_useful_k() const;

 private:
  [[nodiscard]] Section section(u32 label) const;

  Stage stage_;
  ClassNumbering numbering_;
};

constexpr double kSecondsPerDay = 86400;

inline double ghz_days_per_day(const SearchSpace& space, double indexes_per_second) {
  return indexes_per_second * kSecondsPerDay * ghz_days(space.stage()) / static_cast<double>(space.size());
}

// The space that a new stage gets: the forms, if they are allowed and pay.
SpaceKind space_for(const Stage& stage, bool forms_allowed);

// A stage with nothing done, in that space.
inline Progress fresh_progress(const Stage& stage, bool forms_allowed) {
  return {.stage = stage, .space = space_for(stage, forms_allowed)};
}

// As files name it: "classes", "forms", "small-forms" or "orbits".
std::string_view name_of(SpaceKind space);
// Nothing unless the stage has a space of this name.
std::optional<SpaceKind> space_named(std::string_view name, const Stage& stage);

// The space that the progress's indexes belong to.
std::shared_ptr<const SearchSpace> space_of(const Progress& progress);

// With the work on hold.
inline double ghz_days_done(const Progress& progress) {
  IntervalSet swept = progress.done;
  for (const HeldWork& each : progress.held) swept.add(each.indexes);
  return ghz_days(progress.stage) * space_of(progress)->share(swept.size());
}

}  // namespace mfaktd
