"""Other systems' events as posts. Start at `formats.py`."""
