#include "search.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace umtkit {

Search::Search(const Model& model, const SearchSettings& settings, bool keep_alternatives)
    : model_(model),
      settings_(settings),
      cache_(model, settings.options),
      continuations_(model.lm),
      stack_(settings.stack, settings.beam, model.has_reordering(), keep_alternatives),
      waiting_(model.longest_source + 1) {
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
  if (length_ == 0) graph_[0].score = model_.weight(kLanguageModel) * model_.lm.score({});

  std::size_t first = 0, count = 1;
  for (int covered = 0; covered < length_; ++covered) {
    for (std::size_t begin = first, end = first; begin < first + count; begin = end) {
      while (end < first + count && graph_[end].coverage == graph_[begin].coverage &&
             graph_[end].end == graph_[begin].end)
        ++end;
      add_cubes(begin, end - begin, covered);
    }
    std::vector<Cube>& cubes = waiting_[(covered + 1) % waiting_.size()];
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
  for (int start = gap; start < length_ && (start == gap || start < gap + limit); ++start) {
    const int jump = std::abs(start - from.end);
    if (jump > limit) continue;
    const int last =
        std::min(start + model_.longest_source, start == gap ? length_ : std::min(length_, gap + limit));
    for (int end = start + 1; end <= last && !from.coverage.covers(end - 1); ++end) {
      const std::span<const Option> options = chart_.options(start, end).options;
      if (options.empty()) continue;
      const Coverage coverage = from.coverage.with(start, end);
      waiting_[(covered + end - start) % waiting_.size()].push_back(
          {first, hypotheses, options, start, end, coverage, -jump * model_.weight(kDistortion),
           chart_.future(coverage)});
    }
  }
}

inline Search::Expansion Search::expand(std::span<const Cube> cubes, int cube, int hypothesis,
                                        int option) const {
  NgramModel::State lm = graph_[cubes[cube].first + hypothesis].lm;
  const float log_prob = cubes[cube].options[option].advance(model_.lm, lm);
  return finish(cubes, cube, hypothesis, option, {log_prob, lm});
}

inline Search::Expansion Search::finish(std::span<const Cube> cubes, int cube, int hypothesis, int option,
                                        Continuations::Outcome outcome) const {
  const Cube& in = cubes[cube];
  const Hypothesis& from = graph_[in.first + hypothesis];
  const Option& taken = in.options[option];
  auto [log_prob, lm] = outcome;
  if (in.coverage.gap == length_) log_prob += model_.lm.advance(lm, kEnd);
  float score = from.score + taken.score + in.distortion + model_.weight(kLanguageModel) * log_prob;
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
        offer(cubes, finish(cubes, corner.cube, hypothesis, option,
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
  wanted_.clear();
  for (int cube = 0; cube < std::ssize(cubes); ++cube) {
    want(cubes, cube, 0, 0);
    rows += cubes[cube].hypotheses;
  }
  score_wanted(cubes);
  queue_.swap(wanted_);
  best_.open(std::min(rows, cubes.size() + settings_.pop_limit), cubes.size(),
             [this](std::size_t at) { return queue_[at].rank; });

  // A queue entry is one hypothesis of a cube with its next option. Its first pop adds the next hypothesis.
  free_.clear();
  for (std::size_t left = settings_.pop_limit; left > 0 && !best_.empty();) {
    wanted_.clear();
    const std::size_t batch = std::min(kBatch, (left + 2) / 3);
    for (std::size_t pops = 0; pops < batch && !best_.empty(); ++pops, --left) {
      const std::size_t place = best_.winner();
      const Expansion& best = queue_[place];
      const Cube& in = cubes[best.cube];
      best_.remove(place);
      free_.push_back(place);
      if (best.option + 1 < std::ssize(in.options)) want(cubes, best.cube, best.hypothesis, best.option + 1);
      if (best.option == 0 && best.hypothesis + 1 < in.hypotheses)
        want(cubes, best.cube, best.hypothesis + 1, 0);
      offer(cubes, best);
    }
    if (left == 0) break;
    score_wanted(cubes);
    for (const Expansion& expansion : wanted_) {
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

inline void Search::want(std::span<const Cube> cubes, int cube, int hypothesis, int option) {
  const NgramModel::State lm = graph_[cubes[cube].first + hypothesis].lm;
  model_.lm.prefetch_filter(lm, cubes[cube].options[option].first_word);
  wanted_.push_back({0, 0, lm, cube, hypothesis, option});
}

void Search::score_wanted(std::span<const Cube> cubes) {
  for (const Expansion& one : wanted_)
    model_.lm.prefetch_ngrams(one.lm, cubes[one.cube].options[one.option].first_word);
  for (Expansion& one : wanted_) {
    one = expand(cubes, one.cube, one.hypothesis, one.option);
    model_.lm.prefetch_context(one.lm);
  }
}

}  // namespace umtkit
