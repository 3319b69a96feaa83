#include "decoder.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "parallel.hpp"
#include "paths.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kPathsPerCandidate = 20;  // Many paths give the same words.
constexpr std::size_t kBatch = 32;

using Path = std::vector<const Hypothesis*>;

void add_features(const Model& model, const Path& path, Words words, std::span<float> features) {
  features[model.index(kLanguageModel)] = static_cast<float>(model.lm.score(words));
  features[model.index(kWordPenalty)] = -static_cast<float>(words.size());
  features[model.index(kPhrasePenalty)] = static_cast<float>(path.size());
  const auto add_orientation = [&](const Option* option, int column) {
    if (model.has_reordering() && option && option->entry >= 0)
      features[model.index(kReordering + column)] += model.table.reordering[option->entry][column];
  };
  const Hypothesis empty;
  const Hypothesis* before = &empty;
  for (const Hypothesis* step : path) {
    if (step->option->entry >= 0)
      for (std::size_t i = 0; i < model.table.scores.columns; ++i)
        features[i] += model.table.scores[step->option->entry][i];
    features[model.index(kDistortion)] -= std::abs(step->start - before->end);
    const int way = orientation(before->start, before->end, step->start, step->end);
    add_orientation(step->option, way);
    add_orientation(before->option, kOrientations + way);
    before = step;
  }
}

void add_candidates(const Model& model, Paths paths, std::size_t sentence, std::size_t n_best,
                    Candidates& out) {
  Path path;
  std::vector<Word> words, spans;
  Interner seen;
  for (std::size_t tries = n_best * kPathsPerCandidate;
       tries && std::size_t(seen.size()) < n_best && !paths.done(); --tries) {
    const float score = paths.next(path);
    std::uint64_t hash = 0;
    for (const Hypothesis* step : path) hash = step->option->words_hash.after(hash);
    const std::int32_t next_id = seen.size();
    if (seen.intern(hash) != next_id) continue;
    words.clear();
    for (const Hypothesis* step : path)
      for (const Option::Step& target : step->option->steps) words.push_back(target.word);
    out.sentence.push_back(static_cast<std::int32_t>(sentence));
    out.words.push_back(words);
    spans.clear();
    for (const Hypothesis* step : path) spans.push_back(step->end - step->start);
    out.spans.push_back(spans);
    out.scores.push_back(score);
    out.features.resize(out.features.size() + model.weights.size());
    add_features(model, path, words, std::span(out.features).last(model.weights.size()));
  }
}

}  // namespace

Candidates decode(const Model& model, const SearchSettings& settings, RaggedView sentences,
                  std::size_t n_best, int threads) {
  std::vector<Candidates> batches((sentences.size() + kBatch - 1) / kBatch);
  std::atomic<std::size_t> next = 0;
  run_threads(threads, [&](int) {
    Search search(model, settings, n_best > 1);
    for (std::size_t batch; (batch = next++) < batches.size();) {
      for (std::size_t s = batch * kBatch; s < std::min(sentences.size(), (batch + 1) * kBatch); ++s) {
        const std::span<const Hypothesis> complete = search.run(sentences[s]);
        add_candidates(model, Paths(search.graph(), complete), s, n_best, batches[batch]);
      }
    }
  });

  Candidates all;
  for (const Candidates& batch : batches) {
    all.sentence.insert(all.sentence.end(), batch.sentence.begin(), batch.sentence.end());
    all.scores.insert(all.scores.end(), batch.scores.begin(), batch.scores.end());
    all.features.insert(all.features.end(), batch.features.begin(), batch.features.end());
    for (std::size_t row = 0; row < batch.words.size(); ++row) {
      all.words.push_back(batch.words.view()[row]);
      all.spans.push_back(batch.spans.view()[row]);
    }
  }
  return all;
}

}  // namespace umtkit
