#include "stack.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace umtkit {

void Stack::open() {
  pool_.clear();
  bar_ = -std::numeric_limits<float>::infinity();
  capacity_ = 2 * size_;
}

void Stack::add(const Hypothesis& hypothesis) {
  bar_ = std::max(bar_, hypothesis.rank - beam_);
  pool_.push_back(hypothesis);
  if (pool_.size() <= capacity_) return;
  select();
  spare_.clear();
  for (const State& state : states_)
    spare_.insert(spare_.end(), pool_.begin() + state.begin, pool_.begin() + state.end);
  pool_.swap(spare_);
  capacity_ = 2 * std::max(size_, pool_.size());
}

// Two hypotheses in the same state gain the same from any continuation.
std::partial_ordering Stack::compare_states(const Hypothesis& a, const Hypothesis& b) const {
  const auto order = std::tie(a.coverage, a.end, a.lm) <=> std::tie(b.coverage, b.end, b.lm);
  if (order != 0 || !reordering_) return order;
  return std::tie(a.start, a.option->to_next) <=> std::tie(b.start, b.option->to_next);
}

void Stack::select() {
  std::ranges::sort(pool_, [this](const Hypothesis& a, const Hypothesis& b) {
    const auto order = compare_states(a, b);
    return order != 0 ? order < 0 : a.score > b.score;
  });
  states_.clear();
  for (std::uint32_t begin = 0, end = 0; begin < pool_.size(); begin = end) {
    while (++end < pool_.size() && compare_states(pool_[begin], pool_[end]) == 0) {
    }
    if (admits(pool_[begin].rank)) states_.push_back({begin, keep_alternatives_ ? end : begin + 1});
  }
  if (states_.size() > size_) {
    std::ranges::nth_element(states_, states_.begin() + size_ - 1, std::greater{},
                             [this](const State& state) { return pool_[state.begin].rank; });
    states_.resize(size_);
    bar_ = pool_[states_.back().begin].rank;
  }
}

std::size_t Stack::close(Graph& graph) {
  select();
  std::ranges::sort(states_, [this](const State& first, const State& second) {
    const Hypothesis &a = pool_[first.begin], &b = pool_[second.begin];
    return std::tie(a.coverage, a.end, b.score) < std::tie(b.coverage, b.end, a.score);
  });
  std::size_t survivor = graph.size();
  for (const State& state : states_) graph.push_back(pool_[state.begin]);
  for (const State& state : states_) {
    std::size_t better = survivor++;
    for (std::uint32_t at = state.begin + 1; at < state.end; ++at) {
      graph[better].alternative = static_cast<std::int32_t>(graph.size());
      better = graph.size();
      graph.push_back(pool_[at]);
    }
  }
  return states_.size();
}

}  // namespace umtkit
