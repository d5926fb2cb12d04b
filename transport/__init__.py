"""Kafka: client settings, topics, sealing and the producer."""
