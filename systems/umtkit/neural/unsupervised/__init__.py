"""Neural MT from monolingual text alone, after Lample et al. (2018) and XLM."""
