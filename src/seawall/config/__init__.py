"""Layers, presets and trust."""
