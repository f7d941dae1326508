"""The `polywave-tools` command line: parse, call, print."""
