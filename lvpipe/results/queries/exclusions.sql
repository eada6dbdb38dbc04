-- Who was left out of `accepted`, and why. Each study counts once, under its first reason.
SELECT
  s.cohort,
  CASE
    WHEN a.study_id IS NOT NULL THEN 'accepted'
    WHEN s.review = 'refuse' THEN 'refused'
    ELSE s.status
  END AS outcome,
  CASE WHEN a.study_id IS NULL AND s.status <> 'passed' THEN s.reasons[1] END AS reason,
  count(*) AS studies
FROM studies s
LEFT JOIN accepted a ON s.study_id = a.study_id
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3
