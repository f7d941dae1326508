"""`seawall loop`: unattended sessions, one after another, through a checklist."""
