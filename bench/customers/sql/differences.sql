-- Counts the versions that the two tables do not hold equally often. Technical keys and load
-- times differ by nature, so a time is compared only as the start or the end of all time.
SELECT COUNT(*) FROM (
  SELECT 1 FROM (
    SELECT 1 AS side, version, time_start, time_end, id, name, email, phone, segment, credit, since,
           street, city, zip, country, region FROM dw.baseline
    UNION ALL
    SELECT -1, version, time_start, time_end, id, name, email, phone, segment, credit, since,
           street, city, zip, country, region FROM dw.d_customer) versions
  GROUP BY id, version, time_start = '1900-01-01', time_end = '2199-12-31 23:59:59',
           MD5(JSON_ARRAY(name, email, phone, segment, credit, since, street, city, zip, country, region))
  HAVING SUM(side) <> 0) differences;
