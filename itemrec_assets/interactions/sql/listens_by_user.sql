-- One row per user and track: all of the user's events on it, merged (section 2.1).
SELECT
    user_id,
    track_id,
    min(timestamp) AS timestamp,
    max(timestamp) AS last_played,
    count(*) FILTER (event IN ('play', 'complete'))::INTEGER AS plays,
    bool_and(NOT heard) AS skipped,
    count(*) FILTER (full_listen) >= $min_full_listens
        OR bool_or(event = 'share')
        OR coalesce(
            max(timestamp) FILTER (event = 'like')
                > coalesce(max(timestamp) FILTER (event = 'unlike'), '-infinity'),
            false)
        -- A track may be on several playlists, and its addition may be older than the log.
        OR count(*) FILTER (event = 'playlist_add') > count(*) FILTER (event = 'playlist_remove')
        OR coalesce(
            max(timestamp) FILTER (event = 'playlist_add')
                > max(timestamp) FILTER (event = 'playlist_remove'),
            false)
        -- The latest rating stands: a high one, unless a low one came after it.
        OR coalesce(
            max(timestamp) FILTER (rating >= $min_rating)
                >= coalesce(max(timestamp) FILTER (rating < $min_rating), '-infinity'),
            false) AS positive
FROM judged_events
GROUP BY user_id, track_id
