"""What is worth telling a person who is away: recording it, and getting it to them once."""
