"""Compares mapping, induction, training and search on a GPU with the same work on the CPU, and times them."""
