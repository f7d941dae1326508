"""`seawall run` for a program: its tiers in turn, and the plans of a tier side by side."""
