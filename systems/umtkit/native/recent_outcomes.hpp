// Scores options with the language model, in batches. Most were scored after the same state a moment ago.
#pragma once

#include "options.hpp"

namespace umtkit {

class RecentOutcomes {
 public:
  struct Query {
    const Option* option;
    Outcome outcome;  // Its state is that before the option, until `answer` moves it past the option.
  };

  explicit RecentOutcomes(const NgramModel& lm) : lm_(lm), slots_(std::size_t{1} << kSlotBits) {}

  // Each loop reads what the one before has prefetched. The first has no branch, which would be mispredicted.
  void answer(std::span<Query> queries) {
    if (missing_.size() <= queries.size()) missing_.resize(queries.size() + 1);
    std::size_t count = 0;
    for (Query& query : queries) {
      const std::uint64_t key = key_of(query);
      const Slot& slot = slot_of(key);
      const bool found = slot.key == key;
      missing_[count] = &query;
      count += !found;
      query.outcome.log_prob = slot.outcome.log_prob;
      query.outcome.state += found * (slot.outcome.state - query.outcome.state);
    }
    const auto missing = std::span(missing_).first(count);
    for (const Query* query : missing) lm_.prefetch_filter(query->outcome.state, query->option->first_word);
    for (const Query* query : missing) lm_.prefetch_ngrams(query->outcome.state, query->option->first_word);
    for (Query* query : missing) {
      const std::uint64_t key = key_of(*query);
      query->outcome.log_prob = query->option->advance(lm_, query->outcome.state);
      slot_of(key) = {key, query->outcome};
      lm_.prefetch_context(query->outcome.state);
    }
  }

  void prefetch(const Query& query) { prefetch_at(&slot_of(key_of(query))); }

 private:
  static constexpr int kSlotBits = 13;  // few enough for the processor's second cache

  struct Slot {
    std::uint64_t key = 0;
    Outcome outcome{};
  };

  static std::uint64_t key_of(const Query& query) {
    return query.option->words_hash.value + query.outcome.state * kGolden;
  }
  Slot& slot_of(std::uint64_t key) { return slots_[key >> (64 - kSlotBits)]; }

  const NgramModel& lm_;
  std::vector<Slot> slots_;  // A new outcome replaces the one in its slot.
  std::vector<Query*> missing_;
};

}  // namespace umtkit
