"""Everything between the outside world and the batch function: Kafka, files and the local stack."""
