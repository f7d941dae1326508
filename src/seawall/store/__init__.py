"""What outlives an event: SQLite state, the journal, and the one redactor."""
