"""What only the page asks: reasons, other models, the map, and where to begin."""
