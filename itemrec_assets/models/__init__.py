"""The factorization machines, their baselines and the second-stage ranker."""
