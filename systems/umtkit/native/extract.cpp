#include "extract.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>

#include "hashing.hpp"
#include "lexical_weights.hpp"

namespace umtkit {
namespace {

// The distinct phrases of one side, each remembered by a place where it occurs.
struct Phrases {
  Interner ids;
  std::vector<Words> words;
  std::vector<std::int32_t> counts;

  std::int32_t intern(Words phrase) {
    const std::size_t id = ids.intern(hash_words(phrase));
    if (id == words.size()) words.push_back(phrase), counts.push_back(0);
    return static_cast<std::int32_t>(id);
  }
};

struct Occurrence {
  std::int32_t source, target;
  std::uint32_t alignment;  // a hash of the links inside the pair
  float source_lex, target_lex;
  std::uint8_t previous, next;
};

// The links of one sentence pair.
class Grid {
 public:
  struct Range {
    int low = 1 << 30, high = -1;
    bool empty() const { return high < 0; }
    void include(int at) { low = std::min(low, at), high = std::max(high, at); }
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

  // Judged at target position j, beside the pair, from the source positions on either side of the pair.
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

struct Extractor {
  int max_length;
  Phrases sources, targets;
  std::vector<Occurrence> occurrences;

  void add_sentence(Words source, Words target, Words links, const float* source_lex,
                    const float* target_lex) {
    const int n = static_cast<int>(source.size()), m = static_cast<int>(target.size());
    const Grid grid(n, m, links);
    for (int t1 = 0; t1 < m; ++t1) {
      Grid::Range core;
      std::uint64_t inner = 0;  // links, relative to t1 and to the source position linked first
      int anchor = -1;
      for (int t2 = t1; t2 < std::min(m, t1 + max_length); ++t2) {
        for (int i = grid.of_target[t2].low; i <= grid.of_target[t2].high; ++i) {
          if (!grid.linked(i, t2)) continue;
          if (core.empty()) anchor = i;
          core.include(i);
          inner = combine(inner, pack(i - anchor, t2 - t1));
        }
        if (core.empty() || core.high - core.low >= max_length) continue;
        const auto leaves = [&](const Grid::Range& r) { return !r.empty() && (r.low < t1 || r.high > t2); };
        if (std::ranges::any_of(std::span(grid.of_source).subspan(core.low, core.high - core.low + 1),
                                leaves))
          continue;

        const std::int32_t e = targets.intern(target.subspan(t1, t2 - t1 + 1));
        const float e_lex = std::accumulate(target_lex + t1, target_lex + t2 + 1, 0.0f);
        const auto usable = [&](int i, int edge) {
          return i == edge || (i >= 0 && i < n && grid.of_source[i].empty());
        };
        for (int s1 = core.low; core.high - s1 < max_length && usable(s1, core.low); --s1) {
          for (int s2 = core.high; s2 - s1 < max_length && usable(s2, core.high); ++s2) {
            const std::int32_t f = sources.intern(source.subspan(s1, s2 - s1 + 1));
            ++sources.counts[f], ++targets.counts[e];
            occurrences.push_back({f, e, static_cast<std::uint32_t>(combine(inner, anchor - s1)),
                                   std::accumulate(source_lex + s1, source_lex + s2 + 1, 0.0f), e_lex,
                                   grid.orientation(t1 - 1, s1 - 1, s2 + 1),
                                   grid.orientation(t2 + 1, s2 + 1, s1 - 1)});
          }
        }
      }
    }
  }
};

using Run = std::span<const Occurrence>;

// Splits off the leading occurrences that agree in one field.
template <class Field>
Run take_run(Run& rest, Field field) {
  std::size_t size = 1;
  while (size < rest.size() && rest[size].*field == rest[0].*field) ++size;
  const Run run = rest.first(size);
  rest = rest.subspan(size);
  return run;
}

struct Pair {
  Run occurrences;
  const Occurrence* typical;  // one that has the pair's most frequent inner alignment

  explicit Pair(Run all) : occurrences(all), typical(all.data()) {
    for (std::size_t most = 0; !all.empty();) {
      const Run run = take_run(all, &Occurrence::alignment);
      if (run.size() > most) most = run.size(), typical = run.data();
    }
  }
};

void add_entry(PhraseTable& table, const Pair& pair, const Extractor& phrases) {
  const Occurrence& typical = *pair.typical;
  const float count = static_cast<float>(pair.occurrences.size());
  table.targets.push_back(phrases.targets.words[typical.target]);
  for (float score : {std::log(count / phrases.targets.counts[typical.target]), typical.source_lex,
                      std::log(count / phrases.sources.counts[typical.source]), typical.target_lex})
    table.scores.push_back(std::max(score, -100.0f));
  std::array<int, 2 * kOrientations> seen{};
  for (const Occurrence& one : pair.occurrences) ++seen[one.previous], ++seen[kOrientations + one.next];
  for (int times : seen) table.reordering.push_back(std::log((times + 0.5f) / (count + 1.5f)));
}

}  // namespace

PhraseTable extract_phrases(RaggedView source, RaggedView target, RaggedView links, int max_length,
                            std::size_t max_entries, float min_probability) {
  const std::vector<float> source_lex = lexical_weights(source, target, links, 0);
  const std::vector<float> target_lex = lexical_weights(target, source, links, 1);
  Extractor extractor{max_length, {}, {}, {}};
  for (std::size_t s = 0; s < source.size(); ++s)
    extractor.add_sentence(source[s], target[s], links[s], source_lex.data() + source.offsets[s],
                           target_lex.data() + target.offsets[s]);
  std::ranges::sort(extractor.occurrences, {},
                    [](const Occurrence& o) { return std::tuple(pack(o.source, o.target), o.alignment); });

  PhraseTable table;
  std::vector<Pair> pairs;
  for (Run rest = extractor.occurrences; !rest.empty();) {
    const Run all = take_run(rest, &Occurrence::source);
    pairs.clear();
    for (Run left = all; !left.empty();) {
      const Run run = take_run(left, &Occurrence::target);
      if (run.size() >= min_probability * all.size()) pairs.emplace_back(run);
    }
    if (pairs.empty()) continue;
    // Most pairs are seen once, so lex(e|f) breaks the ties.
    std::ranges::sort(pairs, std::greater{}, [](const Pair& pair) {
      return std::tuple(pair.occurrences.size(), pair.typical->target_lex, pair.typical->target);
    });
    for (const Pair& pair : std::span(pairs).first(std::min(pairs.size(), max_entries)))
      add_entry(table, pair, extractor);
    table.sources.push_back(extractor.sources.words[all[0].source]);
    table.first.push_back(static_cast<std::int64_t>(table.targets.size()));
  }
  return table;
}

}  // namespace umtkit
