"""Real Kafka and Redis on this machine, and the demo that runs on them."""
