"""Rules that keep the code working."""
