"""Agents on other machines: Temporal says who works, and Git carries the work."""
