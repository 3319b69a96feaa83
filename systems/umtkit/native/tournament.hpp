// A tournament tree: a priority queue with no branch that depends on a score, unlike a heap.
#pragma once

#include <algorithm>
#include <bit>

#include "hashing.hpp"

namespace umtkit {

class Tournament {
 public:
  // The first `count` places have the scores given, and the rest of `places` are empty.
  template <class ScoreAt>
  void open(std::size_t places, std::size_t count, const ScoreAt& score_at) {
    leaves_ = std::bit_ceil(places);
    tree_.assign(2 * leaves_, 0);
    for (std::size_t place = 0; place < count; ++place) tree_[leaves_ + place] = key(place, score_at(place));
    for (std::size_t level = leaves_ / 2; level > 0; level /= 2) {
      count = (count + 1) / 2;
      for (std::size_t at = level; at < level + count; ++at)
        tree_[at] = std::max(tree_[2 * at], tree_[2 * at + 1]);
    }
  }

  bool empty() const { return tree_[1] == 0; }
  std::size_t winner() const { return static_cast<std::uint32_t>(tree_[1]); }
  void set(std::size_t place, float score) { replay(place, key(place, score)); }
  void remove(std::size_t place) { replay(place, 0); }

 private:
  static std::uint64_t key(std::size_t place, float score) { return pack(ordered_bits(score), place); }

  void replay(std::size_t place, std::uint64_t best) {
    std::uint64_t* const tree = tree_.data();
    for (std::size_t at = leaves_ + place; at > 1; at /= 2) {
      tree[at] = best;
      best = std::max(best, tree[at ^ 1]);
    }
    tree[1] = best;
  }

  std::size_t leaves_ = 0;
  std::vector<std::uint64_t> tree_;
};

}  // namespace umtkit
