#include "phrase_scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace umtkit {
namespace {

struct Pair {
  std::uint64_t source_hash;
  Place source, target;  // `target` is the phrase's first extracted occurrence.
  std::uint32_t count, target_count;
  float source_lex, target_lex;                     // under the pair's most frequent inner alignment
  std::array<std::uint32_t, 2> previous{}, next{};  // counts of monotone and swap
};

// Splits off the leading records that agree in one field.
template <class Record, class Field>
std::span<Record> take_run(std::span<Record>& rest, Field field) {
  std::size_t size = 1;
  while (size < rest.size() && rest[size].*field == rest[0].*field) ++size;
  const std::span<Record> run = rest.first(size);
  rest = rest.subspan(size);
  return run;
}

Pair merge(std::span<Occurrence> same, Place target, std::size_t target_count) {
  Pair pair{same[0].source_hash,
            same[0].source,
            target,
            std::uint32_t(same.size()),
            std::uint32_t(target_count),
            0,
            0};
  for (const Occurrence& one : same) {
    if (one.previous != kDiscontinuous) ++pair.previous[one.previous];
    if (one.next != kDiscontinuous) ++pair.next[one.next];
  }
  for (std::size_t most = 0; !same.empty();) {
    const auto run = take_run(same, &Occurrence::alignment);
    if (run.size() > most) {
      most = run.size();
      pair.source_lex = run[0].source_lex;
      pair.target_lex = run[0].target_lex;
    }
  }
  return pair;
}

void add_scores(PhraseTable& table, const Pair& pair, std::size_t source_count) {
  const float count = static_cast<float>(pair.count);
  for (float score : {std::log(count / pair.target_count), pair.source_lex, std::log(count / source_count),
                      pair.target_lex})
    table.scores.push_back(std::max(score, -100.0f));
  for (const auto [monotone, swapped] : {pair.previous, pair.next})
    for (std::uint32_t times : {monotone, swapped, pair.count - monotone - swapped})
      table.reordering.push_back(std::log((times + 0.5f) / (count + 1.5f)));
}

}  // namespace

Bucketed count_pairs(Bytes bytes, std::size_t buckets) {
  std::vector<Occurrence> occurrences =
      sorted_bucket(bytes, &Occurrence::target_hash, buckets, [](const Occurrence& a, const Occurrence& b) {
        return std::tie(a.target_hash, a.source_hash, a.alignment) <
               std::tie(b.target_hash, b.source_hash, b.alignment);
      });
  std::vector<Pair> pairs;
  pairs.reserve(occurrences.size());
  for (std::span<Occurrence> rest = occurrences; !rest.empty();) {
    const auto all = take_run(rest, &Occurrence::target_hash);
    Place target = all.front().target;
    for (const Occurrence& occurrence : all) target = std::min(target, occurrence.target);
    for (auto left = all; !left.empty();)
      pairs.push_back(merge(take_run(left, &Occurrence::source_hash), target, all.size()));
  }
  return scatter(pairs, &Pair::source_hash, buckets);
}

PhraseTable score_pairs(Bytes bytes, std::size_t buckets, RaggedView source, RaggedView target,
                        std::size_t max_entries, float min_probability) {
  constexpr std::size_t kAhead = 8;
  // Most pairs are seen once, so lex(e|f) breaks the ties.
  std::vector<Pair> pairs =
      sorted_bucket(bytes, &Pair::source_hash, buckets, [](const Pair& a, const Pair& b) {
        return std::tie(a.source_hash, b.count, b.target_lex, b.target) <
               std::tie(b.source_hash, a.count, a.target_lex, a.target);
      });
  PhraseTable table;
  for (std::span<Pair> rest = pairs; !rest.empty();) {
    if (rest.size() > kAhead) {
      prefetch_at(rest[kAhead].source.in(source).data());
      prefetch_at(rest[kAhead].target.in(target).data());
    }
    const auto all = take_run(rest, &Pair::source_hash);
    std::size_t total = 0;
    for (const Pair& pair : all) total += pair.count;
    if (all[0].count < min_probability * total) continue;
    for (const Pair& pair : all.first(std::min(all.size(), max_entries))) {
      if (pair.count < min_probability * total) break;
      table.targets.push_back(pair.target.in(target));
      add_scores(table, pair, total);
    }
    table.keys.push_back(all[0].source_hash);
    table.sources.push_back(all[0].source.in(source));
    table.first.push_back(static_cast<std::int64_t>(table.targets.size()));
  }
  return table;
}

}  // namespace umtkit
