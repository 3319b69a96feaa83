// The module umtkit._native. Its Python signatures are in ../_native.pyi.
#include <nanobind/stl/vector.h>

#include "align.hpp"
#include "arpa.hpp"
#include "attention.hpp"
#include "byte_products.hpp"
#include "casters.hpp"
#include "decoder.hpp"
#include "extensions.hpp"
#include "mert.hpp"
#include "nearest_keys.hpp"
#include "neighbours.hpp"
#include "ngrams.hpp"
#include "phrase_scores.hpp"
#include "short_neighbours.hpp"
#include "skipgram.hpp"
#include "symmetrise.hpp"
#include "windows.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace umtkit;

using Floats = std::span<const float>;
using Matrix = MatrixView<const float>;

namespace umtkit {
nb::object to_python(Extensions&& best) {
  return nb::make_tuple(to_python(std::move(best.totals)), to_python(std::move(best.places)));
}
}  // namespace umtkit

namespace {

// Wraps a function so that it runs without Python's GIL and its result becomes NumPy arrays.
template <class Result, class... Arguments>
auto without_gil(Result (*function)(Arguments...)) {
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
      .def("optimise", [](const Pool& self, Floats start) {
        std::pair<std::vector<float>, double> best;
        {
          nb::gil_scoped_release release;
          best = self.optimise(start);
        }
        return nb::make_tuple(to_python(std::move(best.first)), best.second);
      });
}

template <class MatrixSearch>
nb::class_<MatrixSearch> bind_matrix_search(nb::module_ module, const char* name) {
  return nb::class_<MatrixSearch>(module, name)
      .def("add", &MatrixSearch::add)
      .def("result", [](const MatrixSearch& self) {
        return nb::make_tuple(to_python(std::vector(self.of_rows)), to_python(std::vector(self.of_columns)));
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

  module.def("top_columns", without_gil(top_columns));
  bind_matrix_search<HighestValues>(module, "HighestValues")
      .def(nb::init<std::size_t, std::size_t, std::size_t>());
  bind_matrix_search<BestMatches>(module, "BestMatches").def(nb::init<Floats, Floats>());
  module.def("log_partitions", without_gil(log_partitions));

  module.attr("SHORT_ONE") = kShortOne;
  module.attr("SHORT_PADDING") = kShortPadding;
  module.def("padded_columns", padded_columns);
  nb::class_<ByteProducts>(module, "ByteProducts")
      .def(nb::init<Matrix, Matrix>())
      .def_static("supported", &ByteProducts::supported)
      .def("multiply", &ByteProducts::multiply);
  bind_matrix_search<ShortNeighbours>(module, "ShortNeighbours").def(nb::init<std::size_t, std::size_t>());
  bind_matrix_search<ShortMatches>(module, "ShortMatches")
      .def(nb::init<std::span<const Short>, std::span<const Short>, float, std::uint64_t>());

  nb::class_<KeyIndex>(module, "KeyIndex").def(nb::init<std::span<const std::int64_t>, std::int32_t>());
  module.def("find_keys", without_gil(find_keys));
  module.def("extend_ngrams", without_gil(extend_ngrams));
  module.def("arpa_entries", without_gil(arpa_entries));
  module.def("align", without_gil(align));
  module.def("symmetrise", without_gil(symmetrise));
  module.def("attend", without_gil(attend));
  module.def("best_extensions", without_gil(best_extensions<float>));
  module.def("best_extensions", without_gil(best_extensions<Bfloat16>));

  module.def("nearest_keys", without_gil(nearest_keys));
  module.def("count_windows", without_gil(count_windows));
  module.def("sparse_product", without_gil(sparse_product));
  module.def("add_sparse_product", add_sparse_product);
  module.def("add_dense_product", add_dense_product);
  module.def("paired_products", without_gil(paired_products));
  module.def("sums_over_columns", without_gil(sums_over_columns));

  nb::class_<LexicalWeights>(module, "LexicalWeights").def(nb::init<RaggedView, RaggedView, RaggedView>());
  module.def("find_occurrences", without_gil(find_occurrences));
  module.def("count_pairs", without_gil(count_pairs));
  module.def("score_pairs", without_gil(score_pairs));
  module.def("hash_rows", without_gil(hash_rows));
  module.def("find_entries", without_gil(find_entries));

  module.def(
      "decode",
      [](RaggedView sentences, PhraseTableView table, int longest_source, const NgramModel& lm,
         Floats weights, std::size_t options, std::size_t stack, float beam, int distortion_limit,
         std::size_t pop_limit, std::size_t n_best, int threads) {
        const Model model(table, longest_source, lm, weights);
        Candidates best =
            decode(model, {options, stack, beam, distortion_limit, pop_limit}, sentences, n_best, threads);
        return nb::make_tuple(to_python(std::move(best.sentence)), to_python(std::move(best.words)),
                              to_python(std::move(best.scores)), to_python(std::move(best.features)),
                              to_python(std::move(best.spans)));
      },
      "sentences"_a, "table"_a, "longest_source"_a, "lm"_a, "weights"_a, nb::kw_only(), "options"_a,
      "stack"_a, "beam"_a, "distortion_limit"_a, "pop_limit"_a, "n_best"_a, "threads"_a);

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
