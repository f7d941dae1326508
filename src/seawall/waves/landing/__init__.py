"""Landing branches as one transaction. Nothing here knows of a manifest."""
