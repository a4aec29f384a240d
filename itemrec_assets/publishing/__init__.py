"""From all events to a published version: training it, the gate before it, and what follows."""
