"""What the members read from tokens."""
