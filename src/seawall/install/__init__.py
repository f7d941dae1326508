"""Putting the hook in, checking that it is live, and taking it out."""
