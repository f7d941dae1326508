"""Finding secrets in text: by their shape, by their place, or by their known value."""
