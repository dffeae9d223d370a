"""The one reader of users' files. Start at `reader.py`. Every command imports it, so it needs no numpy."""
