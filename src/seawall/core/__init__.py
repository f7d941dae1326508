"""The vocabulary: events, findings, outcomes, modes and rule descriptions. No I/O."""
