"""`seawall dashboard`: pages drawn on the server, and fetched again when the journal grows."""
