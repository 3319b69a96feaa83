#include "ngram_model.hpp"

#include <algorithm>
#include <bit>

namespace umtkit {

NgramModel::NgramModel(Words prefix, Words suffix, Words word, std::span<const float> log_prob,
                       std::span<const float> backoff)
    : contexts_(1),
      slots_(std::bit_ceil(word.size() * 3 / 2 + 2)),
      shift_(std::countl_zero(slots_.size() - 1)),
      bigrams_(
          std::count_if(prefix.begin(), prefix.end(), [&](Word p) { return p != 0 && prefix[p] == 0; })) {
  const std::size_t count = word.size();
  std::vector<bool> extended(count);
  for (std::size_t i = 1; i < count; ++i) extended[prefix[i]] = true;

  // An n-gram that has no extension and no back-off weight shares the state of its suffix.
  std::vector<State> state(count, kNoContext);
  for (std::size_t i = 1; i < count; ++i) {
    state[i] = state[suffix[i]];
    if (extended[i] || backoff[i] != 0) {
      const auto added = static_cast<State>(contexts_.size());
      Context context{0, backoff[i], state[i], backoff[i], added};
      for (State shorter = state[i]; shorter != kNoContext; shorter = contexts_[shorter].shorter) {
        context.all_backoffs += contexts_[shorter].backoff;
        context.last = shorter;
      }
      contexts_.push_back(context);
      state[i] = added;
    }
  }

  Transition unknown;
  for (std::size_t i = 1; i < count && prefix[i] == 0; ++i)
    if (word[i] == kUnknown) unknown = {log_prob[i], state[i]};
  unigrams_.assign(*std::max_element(word.begin(), word.end()) + 1, unknown);

  for (std::size_t i = 1; i < count; ++i) {
    const Transition transition{log_prob[i], state[i]};
    if (prefix[i] == 0) {
      unigrams_[word[i]] = transition;
    } else {
      const State context = state[prefix[i]];
      slots_[locate(context, word[i])] = {pack(context, word[i]), transition};
      bigrams_.add(hash(contexts_[context].last, word[i]));
      contexts_[state[prefix[i]]].followers |= filter_bit(word[i]);
    }
  }
}

double NgramModel::score(Words sentence) const {
  State state = begin_state();
  double total = 0;
  for (Word word : sentence) total += advance(state, word);
  return total + advance(state, kEnd);
}

}  // namespace umtkit
