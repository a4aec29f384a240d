-- The training listens, with listeners, users and tracks numbered in the order of their ids.
SELECT listener, "user", track, timestamp, skipped, positive
FROM read_parquet($train)
JOIN listeners USING (user_id, session)
JOIN tracks USING (track_id)
