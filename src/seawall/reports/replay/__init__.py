"""Running a policy over past sessions. It starts no program and keeps nothing."""
