"""One module a command: `set-completion` is `set_completion` in `set_completion.py`."""
