"""Rules for a loop of writing and reviewing."""
