"""The forms in which `classify` writes verdicts."""
