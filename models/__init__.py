"""Texts in, verdicts out. Knows nothing of Kafka, Redis or HTTP."""
