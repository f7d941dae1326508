"""Making a fresh checkout fit to work in: local files, dependencies and environment."""
