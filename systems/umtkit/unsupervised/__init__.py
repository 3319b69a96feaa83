"""The algorithms of unsupervised SMT (Artetxe, Labaka and Agirre 2018, 2019)."""
