"""Rules for queries to databases and monitoring services."""
