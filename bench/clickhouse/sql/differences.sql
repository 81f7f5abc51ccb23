-- Counts the versions that the two tables do not hold equally often, with their times.
SELECT count() FROM (
  SELECT 1 FROM (
    SELECT 1 AS side, toInt64(valid_from) AS starts, toInt64(ifNull(valid_to, 0)) AS ends,
           toString((id, name, email, phone, segment, credit, since, street, city, zip, country, region)) AS row
    FROM dw.baseline
    UNION ALL
    SELECT -1, if(time_start < '1970-01-01', 0, toInt64(time_start)), if(time_end > '2199-01-01', 0, toInt64(time_end)),
           toString((id, name, email, phone, segment, credit, since, street, city, zip, country, region))
    FROM dw.d_customer)
  GROUP BY starts, ends, sipHash128(row) HAVING sum(side) != 0);
