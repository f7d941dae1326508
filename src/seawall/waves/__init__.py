"""Plans, worktrees, gates and landing. Nothing here starts an agent."""
