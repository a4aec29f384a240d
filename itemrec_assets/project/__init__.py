"""A project folder: its settings, where each file lives, and what every stage shares."""
