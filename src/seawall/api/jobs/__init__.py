"""Work that is too slow for a hook, done by a process of its own."""
