"""Unsupervised MT from counts of co-occurrence, with no embeddings."""
