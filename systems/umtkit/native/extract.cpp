#include "extract.hpp"

#include <algorithm>
#include <stdexcept>

#include "phrase_table.hpp"

namespace umtkit {
namespace {

// The links of one sentence pair.
class Grid {
 public:
  struct Range {
    int low = 1 << 30, high = -1;
    bool empty() const { return high < 0; }
    void include(int at) {
      low = std::min(low, at);
      high = std::max(high, at);
    }
  };

  Grid(int sources, int targets, Words links)
      : of_source(sources), of_target(targets), width_(targets + 2), cells_((sources + 2) * width_) {
    for (std::size_t at = 0; at < links.size(); at += 2) {
      cells_[index(links[at], links[at + 1])] = true;
      of_source[links[at]].include(links[at + 1]);
      of_target[links[at + 1]].include(links[at]);
    }
    cells_[index(-1, -1)] = cells_[index(sources, targets)] = true;  // the corners count as linked
  }

  bool linked(int i, int j) const { return cells_[index(i, j)]; }

  // The orientation of a phrase pair. j is the target position next to it, and `in_order` and `crossed` are
  // the source positions on its two sides.
  std::uint8_t orientation(int j, int in_order, int crossed) const {
    if (linked(in_order, j) == linked(crossed, j)) return kDiscontinuous;
    return linked(in_order, j) ? kMonotone : kSwap;
  }

  std::vector<Range> of_source, of_target;

 private:
  int index(int i, int j) const { return (i + 1) * width_ + j + 1; }
  int width_;
  std::vector<char> cells_;
};

struct Sentence {
  std::int64_t start;  // its position in the whole text
  Words words;
  std::vector<float> lex;

  float weight(int first, int last) const {
    return std::accumulate(lex.begin() + first, lex.begin() + last + 1, 0.0f);
  }
};

void add_sentence(const Sentence& source, const Sentence& target, Words links, int max_length,
                  std::vector<Occurrence>& found) {
  const int n = static_cast<int>(source.words.size()), m = static_cast<int>(target.words.size());
  const Grid grid(n, m, links);
  for (int t1 = 0; t1 < m; ++t1) {
    Grid::Range core;
    std::uint64_t inner = 0;  // a hash of the links, relative to t1 and to the first linked source word
    std::uint64_t e = 0;
    int anchor = -1;
    for (int t2 = t1; t2 < std::min(m, t1 + max_length); ++t2) {
      e = combine(e, target.words[t2]);
      for (int i = grid.of_target[t2].low; i <= grid.of_target[t2].high; ++i) {
        if (!grid.linked(i, t2)) continue;
        if (core.empty()) anchor = i;
        core.include(i);
        inner = combine(inner, pack(i - anchor, t2 - t1));
      }
      if (core.empty() || core.high - core.low >= max_length) continue;
      const auto leaves = [&](const Grid::Range& r) { return !r.empty() && (r.low < t1 || r.high > t2); };
      const auto ranges = grid.of_source.begin();
      if (std::any_of(ranges + core.low, ranges + core.high + 1, leaves)) continue;

      const float e_lex = target.weight(t1, t2);
      const auto usable = [&](int i, int edge) {
        return i == edge || (i >= 0 && i < n && grid.of_source[i].empty());
      };
      for (int s1 = core.low; core.high - s1 < max_length && usable(s1, core.low); --s1)
        for (int s2 = core.high; s2 - s1 < max_length && usable(s2, core.high); ++s2)
          found.push_back({hash_words(source.words.subspan(s1, s2 - s1 + 1)), e,
                           Place(source.start + s1, s2 - s1 + 1), Place(target.start + t1, t2 - t1 + 1),
                           static_cast<std::uint32_t>(combine(inner, anchor - s1)), source.weight(s1, s2),
                           e_lex, grid.orientation(t1 - 1, s1 - 1, s2 + 1),
                           grid.orientation(t2 + 1, s2 + 1, s1 - 1)});
    }
  }
}

}  // namespace

Bucketed find_occurrences(RaggedView source, RaggedView target, RaggedView links,
                          const LexicalWeights& weights, std::size_t begin, std::size_t end, int max_length,
                          std::size_t buckets) {
  if (max_length > Place::kMaxLength) throw std::invalid_argument("a phrase can have at most 255 words");
  std::vector<Occurrence> found;
  found.reserve((target.offsets[end] - target.offsets[begin]) * max_length);
  for (std::size_t s = begin; s < end; ++s) {
    auto [source_lex, target_lex] = weights.of_words(source[s], target[s], links[s]);
    add_sentence({source.offsets[s], source[s], std::move(source_lex)},
                 {target.offsets[s], target[s], std::move(target_lex)}, links[s], max_length, found);
  }
  return scatter(found, &Occurrence::target_hash, buckets);
}

}  // namespace umtkit
