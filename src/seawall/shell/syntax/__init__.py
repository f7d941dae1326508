"""A parser for Bash, and for the zsh that people commonly type."""
