"""Copies of a checkout's files under refs/seawall/snapshots/, and bringing them back."""
