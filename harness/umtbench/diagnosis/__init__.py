"""`bench diagnose`: a forecast, from two monolingual corpora alone, of whether a lexicon will collapse."""
