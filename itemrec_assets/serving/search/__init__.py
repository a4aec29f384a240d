"""One inverted index for names, facts and taste: recommendation cast as search."""
