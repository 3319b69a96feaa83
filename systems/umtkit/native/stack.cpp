#include "stack.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace umtkit {

constexpr std::int32_t kNone = Hypothesis::kNone;

namespace {

std::uint64_t position_hash(const Hypothesis& hypothesis) {
  return mix(hypothesis.coverage.ahead * kGolden + pack(hypothesis.coverage.gap, hypothesis.end));
}

}  // namespace

Stack::Stack(std::size_t size, float beam, bool reordering, bool keep_alternatives)
    : size_(size), beam_(beam), reordering_(reordering), keep_alternatives_(keep_alternatives), slots_(256) {}

void Stack::open() {
  pool_.clear();
  states_.clear();
  index_states();
  threshold_ = -std::numeric_limits<float>::infinity();
}

void Stack::add(const Hypothesis& hypothesis) {
  threshold_ = std::max(threshold_, hypothesis.rank - beam_);
  const std::uint64_t key = position_hash(hypothesis) + hypothesis.option->next_hash +
                            pack(hypothesis.lm, reordering_ ? hypothesis.start : 0) * kGolden;
  std::int32_t& place = slot(key);
  const auto added = static_cast<std::int32_t>(pool_.size());
  if (place == kNone) {
    place = static_cast<std::int32_t>(states_.size());
    states_.push_back({key, hypothesis.rank, added});
    pool_.push_back(hypothesis);
    if (states_.size() > size_ + size_ / 2) {
      prune();
      index_states();
    } else if (4 * states_.size() > slots_.size()) {
      slots_.resize(2 * slots_.size());
      index_states();
    }
    return;
  }
  State& state = states_[place];
  const bool better = hypothesis.score > pool_[state.best].score;
  if (better) state.rank = hypothesis.rank;
  if (!keep_alternatives_) {
    if (better) pool_[state.best] = hypothesis;
    return;
  }
  pool_.push_back(hypothesis);
  std::int32_t& link = better ? state.best : pool_[state.best].alternative;
  pool_[added].alternative = std::exchange(link, added);
}

std::int32_t& Stack::slot(std::uint64_t key) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = scale(key, slots_.size());
  while (slots_[at] != kNone && states_[slots_[at]].key != key) at = (at + 1) & mask;
  return slots_[at];
}

void Stack::index_states() {
  std::fill(slots_.begin(), slots_.end(), kNone);
  for (std::int32_t place = 0; place < std::ssize(states_); ++place) slot(states_[place].key) = place;
}

void Stack::prune() {
  std::erase_if(states_, [this](const State& state) { return !admits(state.rank); });
  if (states_.size() <= size_) return;
  keys_.clear();
  for (const State& state : states_) keys_.push_back(~ordered_bits(state.rank));
  reordered_.clear();
  for (std::int32_t place : order_.of(keys_).first(size_)) reordered_.push_back(states_[place]);
  states_.swap(reordered_);
  threshold_ = states_.back().rank;
}

std::size_t Stack::close(Graph& graph) {
  prune();
  // A hash collision only splits a group.
  keys_.clear();
  for (const State& state : states_) {
    const Hypothesis& best = pool_[state.best];
    keys_.push_back(pack(static_cast<std::int32_t>(position_hash(best)), ~ordered_bits(best.score)));
  }
  reordered_.clear();
  for (std::int32_t place : order_.of(keys_)) reordered_.push_back(states_[place]);
  states_.swap(reordered_);
  std::size_t survivor = graph.size();
  for (const State& state : states_) graph.push_back(pool_[state.best]);
  if (!keep_alternatives_) return states_.size();
  for (const State& state : states_) {
    others_.clear();
    for (auto at = pool_[state.best].alternative; at != kNone; at = pool_[at].alternative)
      others_.push_back(at);
    std::sort(others_.begin(), others_.end(),
              [this](std::int32_t a, std::int32_t b) { return pool_[a].score > pool_[b].score; });
    std::size_t better = survivor++;
    for (std::int32_t at : others_) {
      graph[better].alternative = static_cast<std::int32_t>(graph.size());
      better = graph.size();
      graph.push_back(pool_[at]);
    }
    graph[better].alternative = kNone;
  }
  return states_.size();
}

}  // namespace umtkit
