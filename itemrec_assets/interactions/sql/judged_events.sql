-- One row per event, marked as a full listen or not (section 2.1).
SELECT
    "user", track, timestamp, ms_played, rating, event,
    event IN ('play', 'complete') AS play,
    event NOT IN ('play', 'complete', 'skip') OR rating IS NOT NULL AS reaction,
    CASE
        WHEN event = 'complete' THEN true
        WHEN event NOT IN ('play', 'skip') THEN false
        WHEN ms_played IS NULL THEN event = 'play'
        WHEN ms_played >= 20 * 60 * 1000 THEN true
        WHEN duration_ms > 0 THEN 2 * ms_played > duration_ms
        ELSE ms_played > $full_listen_ms
    END AS full_listen,
    coalesce(
        rating >= $min_rating,
        full_listen OR event NOT IN ('skip', 'unlike', 'playlist_remove')) AS heard
FROM (SELECT * REPLACE (event::event_kind AS event) FROM query_table($side))
JOIN users USING (user_id)
JOIN tracks USING (track_id)
