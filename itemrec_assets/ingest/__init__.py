"""Users' files -> canonical events and catalogue."""
