-- One row per user in a sample that has about $most of the rows, with the share of users it holds.
-- They are taken in an order that goes by ids alone, so a growing log only moves where it stops.
-- Anyone who would take up a tenth of the sample comes last.
SELECT user_id, count(*) OVER () / everyone AS share
FROM (
    SELECT user_id, count(*) OVER () AS everyone, sum(size) OVER in_turn - size AS taken
    FROM (SELECT user_id, count(*) AS size FROM {rows} GROUP BY user_id)
    WINDOW in_turn AS (ORDER BY size > $most / 10, md5_number(user_id) ROWS UNBOUNDED PRECEDING)
)
WHERE taken < $most
