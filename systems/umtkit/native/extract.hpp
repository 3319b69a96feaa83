// Phrase extraction and scoring, with word-based msd-bidirectional-fe reordering.
#pragma once

#include "phrase_table.hpp"

namespace umtkit {

// The scores are p(f|e), lex(f|e), p(e|f), lex(e|f). A source phrase keeps its `max_entries` best entries
// by p(e|f), and none under `min_probability`. `links` is as `symmetrise` gives it.
PhraseTable extract_phrases(RaggedView source, RaggedView target, RaggedView links, int max_length,
                            std::size_t max_entries, float min_probability);

}  // namespace umtkit
