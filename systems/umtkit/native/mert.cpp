#include "mert.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace umtkit {
namespace {

// A line is never the highest if a flatter line and a steeper one both start above it. Few lines remain.
void find_undominated(std::span<const std::int32_t> by_slope, std::span<const double> heights,
                      std::vector<std::int32_t>& kept) {
  kept.assign(1, by_slope.front());
  double highest = heights[kept[0]];
  for (std::int32_t line : by_slope) {
    if (heights[line] <= highest) continue;
    highest = heights[line];
    kept.push_back(line);
  }
  const std::size_t rising = kept.size();
  const std::int32_t peak = kept.back();
  highest = -std::numeric_limits<double>::infinity();
  for (auto line = by_slope.rbegin(); *line != peak; ++line) {
    if (heights[*line] < highest) continue;
    highest = heights[*line];
    kept.push_back(*line);
  }
  std::reverse(kept.begin() + rising, kept.end());
}

}  // namespace

template <class Objective>
CandidatePool<Objective>::CandidatePool(RaggedView references, std::size_t features, Objective objective)
    : features_(features), objective_(objective) {
  for (std::size_t s = 0; s < references.size(); ++s) {
    List& list = lists_.emplace_back(List{BleuReference(references[s]), {}, {}, {}, {}});
    list.values.resize(features);
    list.sorted.resize(features);
  }
}

template <class Objective>
std::size_t CandidatePool<Objective>::add(Words sentence, RaggedView words, MatrixView<const float> features,
                                          const Measure& measure) {
  if (features.columns != features_)
    throw std::invalid_argument("the candidates have the wrong number of features");
  std::size_t added = 0;
  for (std::size_t row = 0; row < sentence.size(); ++row) {
    List& list = lists_.at(sentence[row]);
    std::uint64_t hash = hash_words(words[row]);
    for (float value : features[row]) hash = combine(hash, std::bit_cast<std::uint32_t>(value));
    if (std::size_t(list.seen.intern(hash)) < list.statistics.size()) continue;
    list.statistics.push_back(measure(row, list.reference));
    for (std::size_t f = 0; f < features_; ++f) list.values[f].push_back(features[row][f]);
    ++added;
  }
  // Along an axis a candidate's slope is its feature value, so one sort serves every line search.
  for (List& list : lists_) {
    for (std::size_t f = 0; f < features_; ++f) {
      std::vector<std::int32_t>& order = list.sorted[f];
      const auto lower = [&values = list.values[f]](std::int32_t a, std::int32_t b) {
        return values[a] < values[b];
      };
      const std::size_t old = order.size();
      order.resize(list.statistics.size());
      std::iota(order.begin() + old, order.end(), static_cast<std::int32_t>(old));
      std::stable_sort(order.begin() + old, order.end(), lower);
      std::inplace_merge(order.begin(), order.begin() + old, order.end(), lower);
    }
  }
  return added;
}

template <class Objective>
auto CandidatePool<Objective>::score(std::span<const float> weights) const -> Scores {
  if (weights.size() != features_) throw std::invalid_argument("there must be one weight for each feature");
  Scores scores;
  for (const List& list : lists_) {
    if (list.statistics.empty()) throw std::invalid_argument("every sentence needs a candidate");
    std::vector<double>& row = scores.emplace_back(list.statistics.size());
    for (std::size_t f = 0; f < features_; ++f)
      for (std::size_t c = 0; c < row.size(); ++c) row[c] += double(weights[f]) * list.values[f][c];
  }
  return scores;
}

template <class Objective>
double CandidatePool<Objective>::value(std::span<const float> weights) const {
  const Scores scores = score(weights);
  Statistics total;
  for (std::size_t s = 0; s < lists_.size(); ++s)
    total.add(lists_[s].statistics[std::max_element(scores[s].begin(), scores[s].end()) - scores[s].begin()]);
  return objective_(total);
}

// As the weight moves, each candidate's score is a line, and the best ones form the upper envelope.
template <class Objective>
auto CandidatePool<Objective>::search_line(const Scores& scores, std::size_t feature) const -> Move {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNarrowest = 1e-5;  // A float weight cannot reliably hit a narrower interval.
  constexpr double kOvershoot = 0.1;   // how far to go into an unbounded interval
  struct Line {
    double slope, height, from;
    const Statistics* statistics;
  };
  struct Change {
    double step;
    const Statistics *before, *after;
  };
  std::vector<Line> envelope;
  std::vector<Change> changes;
  std::vector<std::int32_t> undominated;
  Statistics total;
  for (std::size_t s = 0; s < lists_.size(); ++s) {
    const List& list = lists_[s];
    envelope.clear();
    find_undominated(list.sorted[feature], scores[s], undominated);
    for (std::int32_t c : undominated) {
      Line line{list.values[feature][c], scores[s][c], -kInfinity, &list.statistics[c]};
      if (!envelope.empty() && envelope.back().slope == line.slope) {
        if (envelope.back().height >= line.height) continue;
        envelope.pop_back();
      }
      for (; !envelope.empty(); envelope.pop_back()) {
        const Line& top = envelope.back();
        line.from = (top.height - line.height) / (line.slope - top.slope);
        if (line.from > top.from) break;
      }
      envelope.push_back(line);
    }
    total.add(*envelope[0].statistics);
    for (std::size_t i = 1; i < envelope.size(); ++i)
      changes.push_back({envelope[i].from, envelope[i - 1].statistics, envelope[i].statistics});
  }
  if (changes.empty()) return {0, objective_(total)};

  std::sort(changes.begin(), changes.end(), [](const Change& a, const Change& b) { return a.step < b.step; });
  Move best{changes[0].step - kOvershoot, objective_(total)};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    total.add(*changes[i].before, -1);
    total.add(*changes[i].after);
    const double low = changes[i].step,
                 high = i + 1 < changes.size() ? changes[i + 1].step : low + 2 * kOvershoot;
    if (high - low < kNarrowest) continue;
    const Move move{(low + high) / 2, objective_(total)};
    if (move.value > best.value || (move.value == best.value && std::abs(move.step) < std::abs(best.step)))
      best = move;
  }
  return best;
}

template <class Objective>
std::pair<std::vector<float>, double> CandidatePool<Objective>::optimise(
    std::span<const float> start) const {
  constexpr double kMinGain = 1e-4;
  std::vector<float> weights(start.begin(), start.end());
  Scores scores = score(weights);
  double best = value(weights);
  for (std::size_t f = 0, idle = 0; idle < features_; f = (f + 1) % features_, ++idle) {
    const Move move = search_line(scores, f);
    if (move.value < best + kMinGain) continue;
    best = move.value;
    idle = 0;
    weights[f] += static_cast<float>(move.step);
    for (std::size_t s = 0; s < lists_.size(); ++s)
      for (std::size_t c = 0; c < scores[s].size(); ++c) scores[s][c] += move.step * lists_[s].values[f][c];
  }
  return {weights, best};
}

template class CandidatePool<BleuObjective>;
template class CandidatePool<RoundTripObjective>;

}  // namespace umtkit
