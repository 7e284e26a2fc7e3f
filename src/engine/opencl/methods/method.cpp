#include "engine/opencl/methods/method.h"

#include <fmt/format.h>

namespace mfaktd::opencl {

Recipe Method::recipe(const Arithmetic& arithmetic, const Shape& shape) const {
  const u32 group = shape.*traits.group;
  Recipe recipe{arithmetic.info.name + '-' + traits.name,
                {"layout.h", "words.cl", arithmetic.file, "ladder.cl", "tile.cl"},
                fmt::format("{} -DTILE_BITS={} -DGROUP={} -DLANES={} -DLIST_LENGTH={}{}", arithmetic.options,
                            shape.tile_bits, group, traits.lanes != nullptr ? shape.*traits.lanes : 1,
                            survivor_room(group), options(shape))};
  recipe.files.insert(recipe.files.end(), traits.files.begin(), traits.files.end());
  return recipe;
}

// The tiles come first, because long jobs run by forms, and the size of a tile bears on every other.
Methods make_methods() {
  Methods methods;
  for (const auto add : {add_tiles, add_classes, add_stacks, add_orbits}) add(methods);
  return methods;
}

std::vector<MethodInfo> describe(const Methods& methods, const Shape& shape) {
  std::vector<MethodInfo> infos;
  for (const auto& each : methods) {
    if (const std::optional<u64> most = each->most_points(shape))
      infos.push_back({each->traits.name, each->traits.takes, *most});
  }
  return infos;
}

}  // namespace mfaktd::opencl
