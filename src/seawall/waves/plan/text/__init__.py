"""YAML as text: where each value stands, and how to change one and nothing else."""
