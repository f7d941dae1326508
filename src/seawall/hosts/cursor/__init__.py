"""Cursor, as its documentation describes it. Nothing here has met the real program."""
