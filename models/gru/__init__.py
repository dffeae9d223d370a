"""The bidirectional GRU: its torch definition, and a CPU kernel held to it."""
