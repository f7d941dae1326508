"""Keeps a record of what happened."""
