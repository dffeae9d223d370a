"""The worker, and the other clients of its topics."""
