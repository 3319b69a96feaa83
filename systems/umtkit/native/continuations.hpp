// A cache, for one sentence, of the language-model score of each option of a span after each state.
#pragma once

#include "options.hpp"

namespace umtkit {

// For most options, the model has no n-gram of the state followed by the option's first word. Their score is
// a back-off weight plus their score after the next shorter state, which many states share.
class Continuations {
 public:
  explicit Continuations(const NgramModel& lm) : lm_(lm) {}

  void clear() {
    rows_.clear();
    starts_.clear();
    outcomes_.clear();
  }

  // `span` identifies these options. The back-off weights that all of them share are added to `backoff`, and
  // are left out of the outcomes. The result is valid until the next call.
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
      for (const Option& option : list.options) lm_.prefetch(state, option.first_word);
      NgramModel::State below = state;
      backoff = lm_.back_off(below);
      shorter = after(below, span, list, backoff);
    }
    for (std::size_t i = 0; i < list.options.size(); ++i) {
      const Option& option = list.options[i];
      Outcome& outcome = outcomes_[start + i];
      if (shorter.empty() || lm_.continues(state, option.first_word)) {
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
