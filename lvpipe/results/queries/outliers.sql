-- Accepted studies over three standard deviations from their cohort's mean.
SELECT * FROM (
  SELECT
    cohort, subject_id, study_id, edv_ml, ef_pct, mass_g,
    (edv_ml - avg(edv_ml) OVER w) / nullif(stddev_samp(edv_ml) OVER w, 0) AS edv_z,
    (ef_pct - avg(ef_pct) OVER w) / nullif(stddev_samp(ef_pct) OVER w, 0) AS ef_z,
    (mass_g - avg(mass_g) OVER w) / nullif(stddev_samp(mass_g) OVER w, 0) AS mass_z
  FROM accepted
  WINDOW w AS (PARTITION BY cohort)
) scored
WHERE abs(edv_z) > 3 OR abs(ef_z) > 3 OR abs(mass_z) > 3
ORDER BY cohort, subject_id
