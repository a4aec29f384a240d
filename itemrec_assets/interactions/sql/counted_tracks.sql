-- One row per track of the split, with what the events before the cutoff say of it.
SELECT
    tracks.* EXCLUDE (track),
    coalesce(heard.listeners, 0)::INTEGER AS listeners,
    coalesce(warm.listeners, 0)::INTEGER AS warm_listeners,
    heard.first_played
FROM tracks
LEFT JOIN (
    SELECT track, count(*) AS listeners, min(timestamp) AS first_played FROM listens GROUP BY track
) AS heard USING (track)
LEFT JOIN (SELECT track, count(*) AS listeners FROM kept GROUP BY track) AS warm USING (track)
ORDER BY track
