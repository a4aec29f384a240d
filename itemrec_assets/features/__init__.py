"""Side information: what is known of a track beyond who played it."""
