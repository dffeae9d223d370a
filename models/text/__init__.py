"""The one path from raw text to tokens, for training and serving alike."""
