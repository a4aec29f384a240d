-- The training listens, with listeners, users and tracks numbered in the order of their ids. Where
-- history is limited, a track first heard before $since counts only if it was played again since.
SELECT
    listener, "user", track,
    CASE WHEN timestamp < $since THEN last_played ELSE timestamp END AS timestamp,
    skipped, positive
FROM read_parquet($train)
JOIN listeners USING (user_id, session)
JOIN tracks USING (track_id)
WHERE $since IS NULL OR last_played >= $since
