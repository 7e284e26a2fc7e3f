// Bisection without branches, for keys in no order, whose branches no processor can predict.
#pragma once

#include <functional>
#include <span>

namespace mfaktd {

// The last element whose key is at most this one, or else the first. Needs at least one element.
template <class Element, class Key = std::identity>
const Element* last_up_to(std::span<const Element> sorted, const auto& key, Key key_of = {}) {
  const Element* found = sorted.data();
  for (std::size_t left = sorted.size(); left > 1; left -= left / 2)
    found += static_cast<std::size_t>(std::invoke(key_of, found[left / 2]) <= key) * (left / 2);
  return found;
}

}  // namespace mfaktd
