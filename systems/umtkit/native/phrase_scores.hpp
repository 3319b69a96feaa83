// Scoring extracted phrase pairs, one bucket at a time, with word-based msd-bidirectional-fe reordering.
#pragma once

#include "extract.hpp"
#include "phrase_table.hpp"

namespace umtkit {

// Merges one bucket of `find_occurrences` into distinct pairs, and groups those by their source phrase's
// hash.
Bucketed count_pairs(Bytes occurrences, std::size_t buckets);

// The entries for one bucket of `count_pairs`. The scores are p(f|e), lex(f|e), p(e|f), lex(e|f). A source
// phrase keeps its `max_entries` best entries by p(e|f), and none under `min_probability`.
PhraseTable score_pairs(Bytes pairs, std::size_t buckets, RaggedView source, RaggedView target,
                        std::size_t max_entries, float min_probability);

}  // namespace umtkit
