"""Lessons that outlast a session: their store, their retrieval and their Markdown form."""
