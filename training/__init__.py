"""Train a bundle from a recipe, and score one on labelled files."""
