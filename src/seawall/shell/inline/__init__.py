"""Code in other languages that a command is given on the spot, as by `python -c`."""
