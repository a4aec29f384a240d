"""The knowledge graph as it is served: panels, playlists and reasons."""
