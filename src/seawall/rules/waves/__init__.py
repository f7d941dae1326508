"""Guards for Polywave's agents, plans and skill. Each imports what it needs once it applies."""
