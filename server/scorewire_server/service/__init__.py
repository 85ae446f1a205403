"""The service: it takes messages, validates and translates them, calls the metrics, and returns messages."""
