"""Views of the rules and of what they did."""
