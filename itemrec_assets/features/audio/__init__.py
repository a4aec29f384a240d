"""From audio files to numbers. Nothing here trains, so serving may use it for a query."""
