"""Stops the loss of work and the leak of secrets."""
