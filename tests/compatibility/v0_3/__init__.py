"""Release 0.3, as its users have it."""
