#include "options.hpp"

#include <algorithm>
#include <bit>

namespace umtkit {

OptionList OptionCache::options(Words phrase) {
  const std::uint64_t key = hash_words(phrase);
  if (const std::int32_t id = ids_.find(key); id != Interner::kMissing) return lists_[id];
  const std::int64_t row = model_.table.find(key);
  const bool copied = row == PhraseTableView::kMissing;
  if (copied && phrase.size() > 1) return {};

  ids_.intern(key);
  List& list = lists_.emplace_back();
  if (copied) {
    list.options.push_back(make_option(-1, phrase));
  } else {
    const std::int64_t first = model_.table.first[row], last = model_.table.first[row + 1];
    for (auto entry = first; entry < last; ++entry) model_.lm.prefetch_bigrams(model_.table.targets[entry]);
    list.options.reserve(last - first);
    for (auto entry = first; entry < last; ++entry)
      list.options.push_back(make_option(entry, model_.table.targets[entry]));
    std::sort(list.options.begin(), list.options.end(), [](const Option& a, const Option& b) {
      return std::pair(-a.estimate, a.entry) < std::pair(-b.estimate, b.entry);
    });
    list.options.resize(std::min(list.options.size(), limit_));
    list.options.shrink_to_fit();
  }
  attach_steps(list, phrase);
  return list;
}

void OptionCache::prefetch(Words sentence) {
  keys_.clear();
  for (; !sentence.empty(); sentence = sentence.subspan(1)) {
    std::uint64_t key = 0;
    for (Word word : sentence.first(std::min<std::size_t>(sentence.size(), model_.longest_source))) {
      keys_.push_back(key = combine(key, word));
      ids_.prefetch(key);
      model_.table.prefetch(key, 0);
    }
  }
  std::erase_if(keys_, [this](std::uint64_t key) { return ids_.find(key) != Interner::kMissing; });

  // Each loop reads what the one before has prefetched.
  const PhraseTableView& table = model_.table;
  for (std::uint64_t key : keys_) table.prefetch(key, 1);
  rows_.clear();
  for (std::uint64_t key : keys_) {
    const std::int64_t row = table.find(key);
    if (row == PhraseTableView::kMissing) continue;
    rows_.push_back(row);
    prefetch_at(&table.first[row]);
  }
  for (std::int64_t row : rows_) {
    prefetch_at(&table.targets.offsets[table.first[row]]);
    prefetch_at(table.scores[table.first[row]].data());
    prefetch_at(table.reordering[table.first[row]].data());
  }
  for (std::int64_t row : rows_)
    prefetch_at(table.targets.values.data() + table.targets.offsets[table.first[row]]);
}

void OptionCache::trim() {
  constexpr std::size_t kMaxLists = 200'000;
  if (lists_.size() <= kMaxLists) return;
  ids_ = {};
  lists_.clear();
}

Option OptionCache::make_option(std::int64_t entry, Words target) const {
  Option option{};
  option.entry = entry;
  option.score = model_.weight(kPhrasePenalty) - model_.weight(kWordPenalty) * target.size();
  if (entry < 0) {
    option.score += kCopyScore;
  } else {
    for (std::size_t i = 0; i < model_.table.scores.columns; ++i)
      option.score += model_.weights[i] * model_.table.scores[entry][i];
    for (std::size_t i = 0; i < model_.table.reordering.columns; ++i)
      (i < kOrientations ? option.to_previous : option.to_next)[i % kOrientations] =
          model_.weight(kReordering + i) * model_.table.reordering[entry][i];
  }
  for (float value : option.to_next)
    option.next_hash = combine(option.next_hash, std::bit_cast<std::uint32_t>(value + 0.0f));
  NgramModel::State state = NgramModel::kNoContext;
  float log_prob = 0;
  for (Word word : target) log_prob += model_.lm.advance(state, word);
  option.estimate = option.score + model_.weight(kLanguageModel) * log_prob;
  return option;
}

void OptionCache::attach_steps(List& list, Words copied) const {
  const auto target_of = [&](const Option& o) {
    return o.entry < 0 ? copied : model_.table.targets[o.entry];
  };
  std::size_t words = 0;
  for (const Option& option : list.options) words += target_of(option).size();
  list.steps.resize(words);

  std::span<Option::Step> unused = list.steps;
  for (Option& option : list.options) {
    const Words target = target_of(option);
    const std::span<Option::Step> steps = unused.first(target.size());
    unused = unused.subspan(target.size());
    NgramModel::State state = NgramModel::kNoContext;
    for (std::size_t i = 0; i < target.size(); ++i) {
      const float log_prob = model_.lm.advance(state, target[i]);
      for (Option::Step& earlier : steps.first(i)) earlier.rest += log_prob;
      steps[i] = {target[i], state, 0};
      option.words_hash.add(target[i]);
    }
    option.steps = steps;
    option.first_word = target[0];
    list.first_words |= NgramModel::filter_bit(target[0]);
  }
}

}  // namespace umtkit
