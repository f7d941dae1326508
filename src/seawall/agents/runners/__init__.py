"""The ways of running one agent. Nothing here knows of a plan."""
