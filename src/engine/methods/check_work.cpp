#include "engine/methods/check_work.h"

#include <set>

namespace mfaktd {

std::vector<std::pair<KnownFactor, Work>> check_work(const MethodInfo& method, const KernelInfo& kernel,
                                                     Random& random) {
  // GIMPS volunteers found these. Their patches shrink down the list.
  constexpr std::pair<u64, std::string_view> kFactors[] = {
      {26498389, "5384354665082280471169"},   {42269107, "18464582826189490151911"},
      {70869347, "5873193397131314597417"},   {76926599, "5728418306335741558879"},
      {100407427, "8080501621814610911833"},  {112703597, "4866781595391285201991"},
      {212617663, "16010253027083821070273"}, {201300917, "8409304776846870828727"},
      {332329411, "15161946284417346523657"}, {313937633, "8058624066147606670639"},
      {964272469, "29309226962384026874873"}, {961515169, "36007272008553735716119"}};
  constexpr u64 kLargestTile = 1 << 19;
  std::vector<std::pair<KnownFactor, Work>> all;
  std::set<Form> forms;
  for (const auto& [exponent, decimal] : kFactors) {
    const u128 q = parse_decimal(decimal).value_or(0);
    const int bits = bit_length(q);
    const bool by_orbits = method.takes == WorkKind::kOrbits;
    if (by_orbits && q / exponent / exponent >= power_of_two(Orbits::kMostSizeBits)) continue;
    const FormRows level = by_orbits ? FormRows::of(Orbits({exponent}, form_of(q), bits), {})
                                     : FormRows::of(Patches({exponent}, form_of(q), bits), {});
    if (method.takes == WorkKind::kClasses || level.points() > method.most_points ||
        bits <= kernel.min_bits || bits > kernel.max_bits || !forms.insert(level.form).second)
      continue;
    const u64 rows = kLargestTile / level.row_length();
    const u128 first = level.locate(q).value_or(rows) - random() % rows;
    all.push_back({{{exponent}, q}, {.form_rows = level.with_rows({first, first + rows})}});
  }
  return all;
}

}  // namespace mfaktd
