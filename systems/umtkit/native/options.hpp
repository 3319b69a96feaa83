// The translation options of source phrases. They are scored, ranked and cached across sentences.
#pragma once

#include <array>
#include <deque>

#include "model.hpp"

namespace umtkit {

struct Option {
  // A target word, scored by the language model with no context before the phrase.
  struct Step {
    Word word;
    NgramModel::State state;  // after the word
    float rest;               // the log-probability of the words that follow in the phrase
  };

  std::span<const Step> steps;
  std::int64_t entry;  // in the table, or -1 for a copied word
  Word first_word;
  float score;     // the weighted features that need no context
  float estimate;  // `score` plus the language-model score of the phrase alone
  std::array<float, kOrientations> to_previous, to_next;
  std::uint64_t next_hash;  // of `to_next`
  PhraseHash words_hash;

  // Once the model backs off to a context inside the phrase, the rest of the phrase is already scored.
  float advance(const NgramModel& lm, NgramModel::State& state) const {
    float total = lm.advance(state, first_word);
    for (std::size_t i = 1; i < steps.size(); ++i) {
      if (!lm.advance_above(steps[i - 1].state, state, steps[i].word, total)) {
        state = steps.back().state;
        return total + steps[i - 1].rest;
      }
    }
    return total;
  }
};

// The language model's score of an option, and its state after it.
struct Outcome {
  float log_prob;
  NgramModel::State state;
};

struct OptionList {
  std::span<const Option> options;  // best first
  std::uint64_t first_words = 0;    // the language model's filter of their first words
};

class OptionCache {
 public:
  OptionCache(const Model& model, std::size_t limit) : model_(model), limit_(limit) {}

  // A single word with no entry is copied; a longer phrase may have no option.
  OptionList options(Words phrase);

  // Prefetches what `options` will read for the phrases of a sentence.
  void prefetch(Words sentence);

  // Limits the cache's memory. All options that were returned earlier become invalid.
  void trim();

 private:
  struct List {
    std::vector<Option::Step> steps;
    std::vector<Option> options;
    std::uint64_t first_words = 0;

    operator OptionList() const { return {options, first_words}; }
  };

  Option make_option(std::int64_t entry, Words target) const;
  void attach_steps(List& list, Words copied) const;

  const Model& model_;
  std::size_t limit_;
  Interner ids_;
  std::deque<List> lists_;
  std::vector<std::uint64_t> keys_;  // of the phrases to prefetch
  std::vector<std::int64_t> rows_;   // of those that are in the table
};

}  // namespace umtkit
