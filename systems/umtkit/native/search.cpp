#include "search.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace umtkit {

Search::Search(const Model& model, const SearchSettings& settings, bool keep_alternatives)
    : model_(model),
      settings_(settings),
      lm_weight_(model.weight(kLanguageModel)),
      distortion_weight_(model.weight(kDistortion)),
      cache_(model, settings.options),
      continuations_(model.lm),
      recent_(model.lm),
      stack_(settings.stack, settings.beam, model.has_reordering(), keep_alternatives),
      waiting_(std::bit_ceil(model.longest_source + 1u)) {
  if (settings.options == 0 || settings.stack == 0 || !(settings.beam >= 0))
    throw std::invalid_argument("options and stack must be positive, and beam must not be negative");
  if (settings.distortion_limit < 0 || settings.distortion_limit > Coverage::kWindow)
    throw std::invalid_argument("the distortion limit must be from 0 to 63");
}

std::span<const Hypothesis> Search::run(Words sentence) {
  length_ = static_cast<int>(sentence.size());
  cache_.trim();
  cache_.prefetch(sentence);
  if (!settings_.pop_limit) continuations_.clear();
  chart_.fill(sentence, cache_, model_.longest_source, settings_.distortion_limit);
  graph_.assign(1, {});
  graph_[0].lm = model_.lm.begin_state();
  if (length_ == 0) graph_[0].score = lm_weight_ * model_.lm.score({});

  std::size_t first = 0, count = 1;
  for (int covered = 0; covered < length_; ++covered) {
    for (std::size_t begin = first, end = first; begin < first + count; begin = end) {
      while (end < first + count && graph_[end].coverage == graph_[begin].coverage &&
             graph_[end].end == graph_[begin].end)
        ++end;
      add_cubes(begin, end - begin, covered);
    }
    std::vector<Cube>& cubes = waiting_for(covered + 1);
    stack_.open();
    if (settings_.pop_limit) {
      expand_best(cubes);
    } else {
      expand_all(cubes);
    }
    cubes.clear();
    first = graph_.size();
    count = stack_.close(graph_);
  }
  return std::span(graph_).subspan(first, count);
}

// A span that skips the first gap must end near enough to jump back to it, so every hypothesis can finish.
void Search::add_cubes(std::int32_t first, std::int32_t hypotheses, int covered) {
  const Hypothesis& from = graph_[first];
  const int gap = from.coverage.gap, limit = settings_.distortion_limit;
  const int reach = std::min(length_, gap + std::max(limit, 1));
  const int lowest = std::max(gap, from.end - limit), highest = std::min(reach - 1, from.end + limit);
  if (lowest > highest) return;
  const std::uint64_t in_range = (std::uint64_t{2} << (highest - gap)) - (std::uint64_t{1} << (lowest - gap));
  for (std::uint64_t starts = in_range & ~from.coverage.ahead; starts != 0; starts &= starts - 1) {
    const int start = gap + std::countr_zero(starts), jump = std::abs(start - from.end);
    const int last =
        std::min({chart_.last_end(start), from.coverage.next_covered(start), start == gap ? length_ : reach});
    for (int end = start + 1; end <= last; ++end) {
      const std::span<const Option> options = chart_.options(start, end).options;
      if (options.empty()) continue;
      const Coverage coverage = from.coverage.with(start, end);
      waiting_for(covered + end - start)
          .push_back({first, hypotheses, options, start, end, coverage, -jump * distortion_weight_,
                      chart_.future(coverage)});
    }
  }
}

inline Search::Expansion Search::expand(std::span<const Cube> cubes, int cube, int hypothesis, int option,
                                        Outcome outcome) const {
  const Cube& in = cubes[cube];
  const Hypothesis& from = graph_[in.first + hypothesis];
  const Option& taken = in.options[option];
  auto [log_prob, lm] = outcome;
  if (in.coverage.gap == length_) log_prob += model_.lm.advance(lm, kEnd);
  float score = from.score + taken.score + in.distortion + lm_weight_ * log_prob;
  if (model_.has_reordering()) {
    const Orientation way = orientation(from.start, from.end, in.start, in.end);
    score += taken.to_previous[way] + (from.option ? from.option->to_next[way] : 0);
  }
  return {score + in.future, score, lm, cube, hypothesis, option};
}

inline void Search::offer(std::span<const Cube> cubes, const Expansion& expansion) {
  if (!stack_.admits(expansion.rank)) return;
  const Cube& in = cubes[expansion.cube];
  stack_.add({in.coverage, in.start, in.end, expansion.lm, expansion.score, expansion.rank,
              in.first + expansion.hypothesis, Hypothesis::kNone, &in.options[expansion.option]});
}

void Search::expand_all(std::span<const Cube> cubes) {
  // The likeliest cubes go first, so that the stack can soon reject the rest.
  queue_.clear();
  for (int cube = 0; cube < std::ssize(cubes); ++cube) {
    const Cube& in = cubes[cube];
    const float guess = graph_[in.first].score + in.options[0].estimate + in.distortion + in.future;
    queue_.push_back({guess, 0, 0, cube, 0, 0});
  }
  std::sort(queue_.begin(), queue_.end(),
            [](const Expansion& a, const Expansion& b) { return a.rank > b.rank; });
  for (const Expansion& corner : queue_) {
    const Cube& in = cubes[corner.cube];
    const auto span = static_cast<std::int32_t>(chart_.index(in.start, in.end));
    for (int hypothesis = 0; hypothesis < in.hypotheses; ++hypothesis) {
      float backoff = 0;
      const auto outcomes = continuations_.after(graph_[in.first + hypothesis].lm, span,
                                                 chart_.options(in.start, in.end), backoff);
      for (int option = 0; option < std::ssize(outcomes); ++option)
        offer(cubes, expand(cubes, corner.cube, hypothesis, option,
                            {backoff + outcomes[option].log_prob, outcomes[option].state}));
    }
  }
}

// Scoring an expansion mostly waits for the language model's memory. So a few are popped at a time, and their
// neighbours are scored together. Only the set of pops matters, not their order, so the batches shrink to one
// pop towards the limit.
void Search::expand_best(std::span<const Cube> cubes) {
  constexpr std::size_t kBatch = 12;
  std::size_t rows = 0;
  queue_.resize(cubes.size());
  for (int cube = 0; cube < std::ssize(cubes); ++cube) {
    queue_[cube] = {0, 0, 0, cube, 0, 0};
    rows += cubes[cube].hypotheses;
  }
  score(cubes, queue_);
  best_.open(std::min(rows, cubes.size() + settings_.pop_limit), cubes.size(),
             [this](std::size_t at) { return queue_[at].rank; });

  // A queue entry is one hypothesis of a cube with its next option. Its first pop adds the next hypothesis.
  std::array<Expansion, 2 * kBatch> neighbours;
  free_.clear();
  for (std::size_t left = settings_.pop_limit; left > 0 && !best_.empty();) {
    std::size_t count = 0;
    const std::size_t batch = std::min(kBatch, (left + 2) / 3);
    for (std::size_t pops = 0; pops < batch && !best_.empty(); ++pops, --left) {
      const std::size_t place = best_.winner();
      const Expansion& best = queue_[place];
      const Cube& in = cubes[best.cube];
      best_.remove(place);
      free_.push_back(place);
      // Both are written and only some are counted, since a branch would be mispredicted.
      neighbours[count] = {0, 0, 0, best.cube, best.hypothesis, best.option + 1};
      count += best.option + 1 < std::ssize(in.options);
      neighbours[count] = {0, 0, 0, best.cube, best.hypothesis + 1, 0};
      count += (best.option == 0) & (best.hypothesis + 1 < in.hypotheses);
      offer(cubes, best);
    }
    if (left == 0) break;
    score(cubes, std::span(neighbours).first(count));
    for (const Expansion& expansion : std::span(neighbours).first(count)) {
      if (free_.empty()) {
        free_.push_back(queue_.size());
        queue_.emplace_back();
      }
      queue_[free_.back()] = expansion;
      best_.set(free_.back(), expansion.rank);
      free_.pop_back();
    }
  }
}

// Fills in the expansions, of which only the cube, hypothesis and option are known.
void Search::score(std::span<const Cube> cubes, std::span<Expansion> expansions) {
  if (queries_.size() < expansions.size()) queries_.resize(expansions.size());
  const auto queries = std::span(queries_).first(expansions.size());
  for (std::size_t at = 0; at < queries.size(); ++at) {
    const Expansion& one = expansions[at];
    const Cube& in = cubes[one.cube];
    queries[at] = {&in.options[one.option], {0, graph_[in.first + one.hypothesis].lm}};
    recent_.prefetch(queries[at]);
  }
  recent_.answer(queries);
  for (std::size_t at = 0; at < queries.size(); ++at) {
    Expansion& one = expansions[at];
    one = expand(cubes, one.cube, one.hypothesis, one.option, queries[at].outcome);
  }
}

}  // namespace umtkit
