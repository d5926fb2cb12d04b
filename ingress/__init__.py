"""HTTP in, Kafka out. It knows no database."""
