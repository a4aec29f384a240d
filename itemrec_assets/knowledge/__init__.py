"""The knowledge graph: the catalogue and the user's files of facts, linked by id and by name."""
