"""Dagster definitions. An asset reads its inputs, calls one plain function, and reports."""
