"""MPR, recall, tuning on them, and the reports and charts that show them."""
