-- The accepted studies by sex and decade of age.
SELECT
  sex,
  CAST(floor(age / 10) * 10 AS INTEGER) AS age_from,
  count(*) AS studies,
  avg(edv_ml) AS edv_ml,
  stddev_samp(edv_ml) AS edv_ml_sd,
  avg(edv_ml_m2) AS edv_ml_m2,
  stddev_samp(edv_ml_m2) AS edv_ml_m2_sd,
  avg(ef_pct) AS ef_pct,
  stddev_samp(ef_pct) AS ef_pct_sd,
  avg(mass_g) AS mass_g,
  stddev_samp(mass_g) AS mass_g_sd
FROM accepted
GROUP BY 1, 2
ORDER BY 1, 2
