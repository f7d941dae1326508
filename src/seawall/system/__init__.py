"""Child processes, locks, files, paths and Seawall's own directories."""
