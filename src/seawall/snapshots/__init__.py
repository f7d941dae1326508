"""Copies of whatever a call may destroy, kept in the state directory, and bringing them back."""
