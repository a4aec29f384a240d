"""`served`: the talk's two-stage scoring. Cheap candidates first, then a learned ranker."""
