"""PowerShell text, as the syntax tree of the shell commands that would do the same."""
