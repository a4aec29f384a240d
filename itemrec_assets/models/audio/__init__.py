"""The learned audio embedding.

`network` trains it, `listening` sets it to work beside `itemx`, and `library` without any log.
"""
