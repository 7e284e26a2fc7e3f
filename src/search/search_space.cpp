#include "search/search_space.h"

#include <algorithm>

#include "search/forms.h"

namespace mfaktd {

SearchSpace::SearchSpace(const Stage& stage, ClassSet::Subset subset)
    : stage_(stage), numbering_(ClassSet(stage.number, subset), stage.first_k(), last_useful_k()) {}

// A proper factor leaves a cofactor of at least 2p + 1, which ends the search early for tiny exponents.
u128 SearchSpace::last_useful_k() const {
  const Number& number = stage_.number;
  const u128 last = stage_.last_k();
  if (number.exponent >= 128) return last;
  const u128 power = power_of_two(static_cast<int>(number.exponent));
  const u128 value = number.kind == NumberKind::kMersenne ? power - 1 : (power + 1) / 3;
  return std::min(last, value / number.candidate(1) / (u128{2} * number.exponent));
}

SearchSpace::Section SearchSpace::section(u32 label) const {
  return {label,
          {numbering_.count_below(label), numbering_.count_below(label + 1)},
          numbering_.classes_below(label)};
}

std::vector<SearchSpace::Section> SearchSpace::sections() const {
  std::vector<Section> all;
  for (u32 label = 0; (label = numbering_.classes().first_from(label)) < kClassModulus; ++label)
    all.push_back(section(label));
  return all;
}

double SearchSpace::expected_primes(Interval indexes) const {
  double sum = 0;
  for (const Part& part : parts(indexes)) sum += part.primes;
  return sum;
}

// On an H100, a stage with so many values of k repays the sieve's tables. Patches' take longer than orbits'.
SpaceKind space_for(const Stage& stage, bool forms_allowed) {
  constexpr u128 kLeastKForOrbits = power_of_two(37);
  constexpr u128 kLeastK = power_of_two(39);
  if (!forms_allowed || stage.last_k() < kLeastKForOrbits) return SpaceKind::kClasses;
  if (Forms::serves({stage.number, stage.hi - 1, stage.hi}, SpaceKind::kOrbits)) return SpaceKind::kOrbits;
  for (const SpaceKind kind : {SpaceKind::kOrbits, SpaceKind::kSmallForms, SpaceKind::kForms}) {
    if (stage.last_k() >= kLeastK && Forms::serves(stage, kind)) return kind;
  }
  return SpaceKind::kClasses;
}

std::string_view name_of(SpaceKind space) {
  constexpr std::string_view kNames[] = {"classes", "forms", "small-forms", "orbits"};
  return kNames[static_cast<std::size_t>(space)];
}

std::optional<SpaceKind> space_named(std::string_view name, const Stage& stage) {
  if (name == name_of(SpaceKind::kClasses)) return SpaceKind::kClasses;
  for (const SpaceKind kind : {SpaceKind::kForms, SpaceKind::kSmallForms, SpaceKind::kOrbits}) {
    if (name == name_of(kind) && Forms::serves(stage, kind)) return kind;
  }
  return std::nullopt;
}

std::shared_ptr<const SearchSpace> space_of(const Progress& progress) {
  if (progress.space == SpaceKind::kClasses) return std::make_shared<Classes>(progress.stage);
  return std::make_shared<Forms>(progress.stage, progress.space);
}

}  // namespace mfaktd
