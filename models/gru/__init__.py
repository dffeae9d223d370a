"""The recurrent member: its torch definition, what it reads, and a CPU kernel for its default shape."""
