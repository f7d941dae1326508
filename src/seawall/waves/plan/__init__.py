"""The IMPL manifest: reading it, checking it, and editing it like a person's file."""
