"""Starting agents, and taking a plan from one sentence to verified, merged code."""
