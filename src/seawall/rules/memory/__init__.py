"""Rules that carry knowledge from one session to the next."""
