"""Questions about source files, answered by reading them. Nothing here runs a program."""
