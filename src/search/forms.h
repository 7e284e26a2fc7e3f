// The search space that lists only the candidates that can be factors: 0.458 of the primes of the classes.
#pragma once

#include "search/classes.h"

namespace mfaktd {

// Its parts are the patches or the orbits of each form, in each of the top bit levels where that pays, and
// the classes that those leave: 240 in the levels with both forms, 480 in those with only the octic, and all
// below.
//
// It has as many indexes as the classes, and the same sections. An interval stands for the same share of each
// part, so all indexes cost alike, and every chunk and shard holds the stage's own mix of work.
class Forms final : public SearchSpace {
 public:
  // Whether the stage has this space. Its top level's patches must be neither too small to beat the classes,
  // nor so wide that one row is a long job. kSmallForms takes smaller patches than kForms, and kOrbits takes
  // orbits there. A stage has those two only if they add a level, so no numbering has two names.
  static bool serves(const Stage& stage, SpaceKind kind = SpaceKind::kForms);

  explicit Forms(const Stage& stage, SpaceKind kind = SpaceKind::kForms);

  [[nodiscard]] SpaceKind kind() const override { return kind_; }
  [[nodiscard]] std::vector<Work> work(Interval indexes, const Stage& levels) const override;
  [[nodiscard]] std::vector<Work> edges(const Stage& levels, u64 length) const override;
  [[nodiscard]] std::optional<u128> locate(u128 q) const override;
  [[nodiscard]] std::vector<Part> parts(Interval indexes) const override;
  [[nodiscard]] std::size_t part_of(u128 q) const override;
  [[nodiscard]] std::optional<u128> unit_of(u128 q) const override;

 private:
  // The share of a part's `units` that the indexes stand for.
  [[nodiscard]] Interval scale(Interval indexes, u128 units) const;

  SpaceKind kind_;
  std::vector<Classes> classes_;  // from the top levels down
  std::vector<FormRows> forms_;   // all rows of each, from the top level down
};

}  // namespace mfaktd
