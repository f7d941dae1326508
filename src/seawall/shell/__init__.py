"""From shell text to the commands that it would run. Nothing here runs anything."""
