-- One row per crowded track: it keeps the $cap positives whose draws are no higher than this.
SELECT track, draw AS last_draw
FROM {draws}
QUALIFY row_number() OVER (PARTITION BY track ORDER BY draw) = $cap
