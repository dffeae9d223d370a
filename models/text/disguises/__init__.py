"""Undo the spellings that people use to get past a filter, wherever the lexicon shows what was meant."""
