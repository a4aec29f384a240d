-- One row per user and track that they shared, liked, added or rated highly, and did not take back.
SELECT "user", track
FROM reactions
GROUP BY ALL
HAVING bool_or(event = 'share')
    OR max(timestamp) FILTER (event = 'like')
        > coalesce(max(timestamp) FILTER (event = 'unlike'), '-infinity')
    -- A track may be on several playlists, and its addition may be older than the log.
    OR count_if(event = 'playlist_add') > count_if(event = 'playlist_remove')
    OR max(timestamp) FILTER (event = 'playlist_add')
        > max(timestamp) FILTER (event = 'playlist_remove')
    -- The latest rating stands: a high one, unless a low one came after it.
    OR max(timestamp) FILTER (rating >= $min_rating)
        >= coalesce(max(timestamp) FILTER (rating < $min_rating), '-infinity')
