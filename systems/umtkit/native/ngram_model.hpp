// Queries of a back-off n-gram model. A state is one integer: the longest context that can still matter.
#pragma once

#include "hashing.hpp"

namespace umtkit {

inline constexpr Word kUnknown = 0, kBegin = 1, kEnd = 2;

class NgramModel {
 public:
  using State = std::int32_t;
  static constexpr State kNoContext = 0;

  // Element i describes n-gram i, shorter n-grams first; element 0 is the empty n-gram. `prefix` and `suffix`
  // name the n-gram without its last and without its first word. Logarithms are natural.
  NgramModel(Words prefix, Words suffix, Words word, std::span<const float> log_prob,
             std::span<const float> backoff);

  State begin_state() const { return unigrams_[kBegin].next; }

  // Returns log p(word | state) and moves the state past the word.
  float advance(State& state, Word word) const {
    const Context& whole = contexts_[state];
    // Most words never follow the context's last word, so they follow no longer context either.
    if (bigrams_.may_hold(hash(whole.last, word))) {
      float log_prob = 0;
      if (advance_above(kNoContext, state, word, log_prob)) return log_prob;
    }
    const Transition& alone = unigram(word);
    state = alone.next;
    return whole.all_backoffs + alone.log_prob;
  }

  // Like `advance`, but only with contexts that are longer than `lowest`, a suffix of the state. Returns
  // whether the word follows one of them. If not, only their back-off weights are added to `log_prob`.
  bool advance_above(State lowest, State& state, Word word, float& log_prob) const {
    const std::uint64_t bit = filter_bit(word);
    for (; state != lowest && state != kNoContext; state = contexts_[state].shorter) {
      const Context& context = contexts_[state];
      if ((context.followers & bit) != 0) {
        const Slot& slot = slots_[locate(state, word)];
        if (slot.key != 0) {
          state = slot.transition.next;
          log_prob += slot.transition.log_prob;
          return true;
        }
      }
      log_prob += context.backoff;
    }
    return false;
  }

  // The next three functions need a state that has a context. `words` is the OR of some words' `filter_bit`.
  bool may_continue(State state, std::uint64_t words) const { return contexts_[state].followers & words; }
  bool continues(State state, Word word) const {
    return may_continue(state, filter_bit(word)) && bigrams_.may_hold(hash(contexts_[state].last, word)) &&
           slots_[locate(state, word)].key != 0;
  }
  // Drops the first word of the context, and returns its back-off weight.
  float back_off(State& state) const {
    const Context& context = contexts_[state];
    state = context.shorter;
    return context.backoff;
  }

  // Prefetches all the slots that `advance` may read.
  void prefetch(State state, Word word) const {
    for (; state != kNoContext; state = contexts_[state].shorter)
      if (may_continue(state, filter_bit(word))) prefetch_at(&slots_[home(state, word)]);
  }

  // Prefetches for `advance` in three steps. Each step reads what the one before has prefetched.
  void prefetch_context(State state) const { prefetch_at(&contexts_[state]); }
  void prefetch_filter(State state, Word word) const {
    const Context& context = contexts_[state];
    bigrams_.prefetch(hash(context.last, word));
    prefetch_context(context.shorter);
    prefetch_context(context.last);
  }
  void prefetch_ngrams(State state, Word word) const {
    const Context& context = contexts_[state];
    const bool follows = bigrams_.may_hold(hash(context.last, word));
    // A slot that is not needed is replaced by the first one, since a branch would be mispredicted.
    for (State from : {state, context.shorter, context.last})
      prefetch_at(&slots_[(follows & may_continue(from, filter_bit(word))) * home(from, word)]);
  }

  // Prefetches what `advance` reads for the bigrams of a phrase.
  void prefetch_bigrams(Words words) const {
    for (std::size_t i = 1; i < words.size(); ++i) {
      const State state = unigram(words[i - 1]).next;
      prefetch_context(state);
      bigrams_.prefetch(hash(state, words[i]));
      prefetch_at(&slots_[home(state, words[i])]);
    }
  }

  static std::uint64_t filter_bit(Word word) { return std::uint64_t{1} << (word * kGolden >> 58); }

  // The log-probability of a whole sentence, with its end.
  double score(Words sentence) const;

 private:
  struct Transition {
    float log_prob = 0;
    State next = kNoContext;
  };
  struct Slot {
    std::uint64_t key = 0;
    Transition transition;
  };
  struct Context {
    std::uint64_t followers = 0;  // a 64-bit Bloom filter, which avoids most failing look-ups
    float backoff = 0;
    State shorter = kNoContext;
    float all_backoffs = 0;   // its own and those of all its shorter contexts
    State last = kNoContext;  // the context of its last word alone
  };

  const Transition& unigram(Word word) const {
    return unigrams_[static_cast<std::size_t>(word) < unigrams_.size() ? word : kUnknown];
  }

  // The high bits of this product are the well-mixed ones.
  static std::uint64_t hash(State state, Word word) {
    const std::uint64_t product = pack(state, word) * kGolden;
    return (product ^ product >> 32) * kGolden;
  }

  std::size_t home(State state, Word word) const { return hash(state, word) >> shift_; }

  std::size_t locate(State state, Word word) const {
    const std::uint64_t key = pack(state, word);
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = home(state, word);
    while (slots_[at].key != 0 && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  std::vector<Transition> unigrams_;
  HugeVector<Context> contexts_;
  HugeVector<Slot> slots_;
  int shift_;
  BloomFilter bigrams_;
};

}  // namespace umtkit
