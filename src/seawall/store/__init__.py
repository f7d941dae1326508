"""What outlives an event: SQLite state and the journal, behind one redactor."""
