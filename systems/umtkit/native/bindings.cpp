// The module umtkit._native. Its Python signatures are in ../_native.pyi.
#include "align.hpp"
#include "casters.hpp"
#include "decoder.hpp"
#include "extract.hpp"
#include "mert.hpp"
#include "neighbours.hpp"
#include "skipgram.hpp"
#include "symmetrise.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace umtkit;

using Floats = std::span<const float>;
using Matrix = MatrixView<const float>;

namespace {

// Wraps a function so that it runs without the interpreter's lock and its result becomes NumPy arrays.
template <class Result, class... Arguments>
auto unlocked(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    Result result;
    {
      nb::gil_scoped_release release;
      result = function(arguments...);
    }
    return to_python(std::move(result));
  };
}

template <class Pool>
nb::class_<Pool> bind_pool(nb::module_ module, const char* name) {
  return nb::class_<Pool>(module, name)
      .def("value", &Pool::value)
      .def("climb", [](const Pool& self, Floats start) {
        auto [weights, value] = (nb::gil_scoped_release(), self.climb(start));
        return nb::make_tuple(to_python(std::move(weights)), value);
      });
}

}  // namespace

NB_MODULE(_native, module) {
  module.attr("SOURCE_HASH") = UMTKIT_SOURCE_HASH;

  nb::class_<NgramModel>(module, "NgramModel")
      .def(nb::init<Words, Words, Words, Floats, Floats>())
      .def("score", [](const NgramModel& self, RaggedView sentences) {
        std::vector<double> scores;
        for (std::size_t s = 0; s < sentences.size(); ++s) scores.push_back(self.score(sentences[s]));
        return to_python(std::move(scores));
      });

  module.def(
      "train_skipgram",
      [](RaggedView text, MatrixView<const Word> ngrams, Floats keep, Floats noise, int dimensions,
         int window, int negatives, int epochs, float rate, std::uint64_t seed, int threads) {
        return to_python(train_skipgram(text, ngrams, keep, noise,
                                        {dimensions, window, negatives, epochs, rate, seed, threads}));
      },
      "text"_a, "ngrams"_a, "keep"_a, "noise"_a, nb::kw_only(), "dimensions"_a, "window"_a, "negatives"_a,
      "epochs"_a, "rate"_a, "seed"_a, "threads"_a);

  module.def("top_columns", unlocked(top_columns));
  module.def("best_columns", unlocked(best_columns));
  module.def("align", unlocked(align));
  module.def("symmetrise", unlocked(symmetrise));

  module.def("extract_phrases", [](RaggedView source, RaggedView target, RaggedView links, int max_length,
                                   std::size_t max_entries, float min_probability) {
    PhraseTable table = extract_phrases(source, target, links, max_length, max_entries, min_probability);
    return nb::make_tuple(to_python(std::move(table.sources)), to_python(std::move(table.first)),
                          to_python(std::move(table.targets)), to_python(std::move(table.scores)),
                          to_python(std::move(table.reordering)));
  });

  module.def(
      "decode",
      [](RaggedView sentences, RaggedView sources, std::span<const std::int64_t> first, RaggedView targets,
         Matrix scores, Matrix reordering, const NgramModel& lm, Floats weights, std::size_t options,
         std::size_t stack, float beam, int distortion_limit, std::size_t pop_limit, std::size_t n_best,
         int threads) {
        const Model model({sources, first, targets, scores, reordering}, lm, weights);
        Candidates found =
            decode(model, {options, stack, beam, distortion_limit, pop_limit}, sentences, n_best, threads);
        return nb::make_tuple(to_python(std::move(found.sentence)), to_python(std::move(found.words)),
                              to_python(std::move(found.scores)), to_python(std::move(found.features)));
      },
      "sentences"_a, "sources"_a, "first"_a, "targets"_a, "scores"_a, "reordering"_a, "lm"_a, "weights"_a,
      nb::kw_only(), "options"_a, "stack"_a, "beam"_a, "distortion_limit"_a, "pop_limit"_a, "n_best"_a,
      "threads"_a);

  using BleuPool = CandidatePool<BleuObjective>;
  bind_pool<BleuPool>(module, "CandidatePool")
      .def(nb::init<RaggedView, std::size_t>())
      .def("add", [](BleuPool& self, Words sentence, RaggedView words, Matrix features) {
        return self.add(sentence, words, features, [&](std::size_t row, const BleuReference& reference) {
          return reference.compare(words[row]);
        });
      });

  using TripPool = CandidatePool<RoundTripObjective>;
  bind_pool<TripPool>(module, "RoundTripPool")
      .def("__init__", [](TripPool* self, RaggedView originals, std::size_t features,
                          double entropy) { new (self) TripPool(originals, features, {entropy}); })
      .def("add_targets",
           [](TripPool& self, Words sentence, RaggedView words, Matrix features) {
             return self.add(sentence, words, features, [&](std::size_t row, const BleuReference& original) {
               return TripPool::Statistics{original.compare(words[row]), {}, 0, 0};
             });
           })
      .def("add_sources", [](TripPool& self, Words sentence, RaggedView words, Matrix features,
                             RaggedView returned, Floats log_probability) {
        return self.add(sentence, words, features, [&](std::size_t row, const BleuReference& original) {
          const auto tokens = static_cast<std::int32_t>(words[row].size() + 1);
          return TripPool::Statistics{{}, original.compare(returned[row]), log_probability[row], tokens};
        });
      });
}
