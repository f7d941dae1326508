"""What outlives a session or a compaction."""
