-- Each track keeps at most $cap listeners. The draw goes by ids alone, so it is reproducible and a
-- listener who is in the sample tends to stay there as the log grows.
WITH crowded AS (SELECT track FROM kept GROUP BY track HAVING count(*) > $cap)
SELECT listener, track, timestamp FROM kept ANTI JOIN crowded USING (track)
UNION ALL
SELECT listener, track, timestamp
FROM kept
SEMI JOIN crowded USING (track)
JOIN listeners USING (listener)
JOIN tracks USING (track)
QUALIFY row_number() OVER (
    PARTITION BY track
    ORDER BY md5_number(concat_ws('|', $seed, user_id, session, track_id)), listener) <= $cap
