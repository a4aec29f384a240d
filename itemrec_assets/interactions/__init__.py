"""Events -> positives, filters, splits and co-occurrences (the paper's sections 2.1 and 2.2)."""
