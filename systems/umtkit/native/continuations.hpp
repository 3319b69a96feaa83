// What the language model makes of each option of a span after each state, for the length of one sentence.
#pragma once

#include "options.hpp"

namespace umtkit {

// Most options do not begin with a word that the state's n-grams continue with. They score as after the next
// shorter state, plus a back-off weight, and many states share that shorter one.
class Continuations {
 public:
  struct Outcome {
    float log_prob;
    NgramModel::State state;
  };

  explicit Continuations(const NgramModel& lm) : lm_(lm) {}

  void clear() { rows_.clear(), starts_.clear(), outcomes_.clear(); }

  // `span` is a number for these options. Each outcome's log-probability lacks `backoff`, which this adds to.
  // The result lasts until the next call.
  std::span<const Outcome> after(NgramModel::State state, std::int32_t span, const OptionList& list,
                                 float& backoff) {
    while (state != NgramModel::kNoContext && !lm_.may_continue(state, list.first_words))
      backoff += lm_.back_off(state);
    const std::size_t row = rows_.intern(pack(state, span));
    if (row == starts_.size()) fill(state, span, list);
    return std::span(outcomes_).subspan(starts_[row], list.options.size());
  }

 private:
  void fill(NgramModel::State state, std::int32_t span, const OptionList& list) {
    const std::size_t start = outcomes_.size();
    starts_.push_back(start);
    outcomes_.resize(start + list.options.size());
    float backoff = 0;
    std::span<const Outcome> shorter;
    if (state != NgramModel::kNoContext) {
      for (const Option& option : list.options) lm_.prefetch(state, option.steps[0].word);
      NgramModel::State below = state;
      backoff = lm_.back_off(below);
      shorter = after(below, span, list, backoff);
    }
    for (std::size_t i = 0; i < list.options.size(); ++i) {
      const Option& option = list.options[i];
      Outcome& outcome = outcomes_[start + i];
      if (shorter.empty() || lm_.continues(state, option.steps[0].word)) {
        outcome.state = state;
        outcome.log_prob = option.advance(lm_, outcome.state);
      } else {
        outcome = {backoff + shorter[i].log_prob, shorter[i].state};
      }
    }
  }

  const NgramModel& lm_;
  Interner rows_;
  std::vector<std::size_t> starts_;
  std::vector<Outcome> outcomes_;
};

}  // namespace umtkit
