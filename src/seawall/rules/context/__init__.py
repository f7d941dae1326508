"""Rules that spare the model's context."""
