-- How often studies fail, by site and scanner. 1e2 keeps Athena from dividing whole numbers.
SELECT
  site,
  scanner,
  count(*) AS studies,
  1e2 * count(*) FILTER (WHERE status = 'flagged') / count(*) AS flagged_pct,
  1e2 * count(*) FILTER (WHERE status = 'rejected') / count(*) AS rejected_pct,
  1e2 * count(*) FILTER (WHERE status = 'error') / count(*) AS error_pct
FROM studies
GROUP BY 1, 2
ORDER BY 1, 2
