"""Keeps commits and pushes to the team's conventions."""
