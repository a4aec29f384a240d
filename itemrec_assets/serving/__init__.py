"""Answers from the published folder. Nothing here imports a trainer."""
