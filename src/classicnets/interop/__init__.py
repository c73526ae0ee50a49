"""Other tools' weights."""
