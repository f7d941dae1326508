"""Rules about how an agent goes about its work."""
