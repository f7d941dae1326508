"""Long runs under kills and upgrades, in scratch homes. Linux only: it watches /proc."""
