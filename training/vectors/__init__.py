"""Train word and graph embeddings with skip-gram, and read fastText's files."""
