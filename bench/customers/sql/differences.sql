-- Gives 0 if the two tables hold the same versions, equally often. Technical keys and load times
-- differ by nature, so a time is compared only as the start or the end of all time.
SELECT (
  SELECT SUM(1 + CAST(CONV(LEFT(MD5(JSON_ARRAY(id, version, time_start = '1900-01-01', time_end = '2199-12-31 23:59:59',
    name, email, phone, segment, credit, since, street, city, zip, country, region)), 15), 16, 10) AS UNSIGNED)) FROM dw.baseline
) <> (
  SELECT SUM(1 + CAST(CONV(LEFT(MD5(JSON_ARRAY(id, version, time_start = '1900-01-01', time_end = '2199-12-31 23:59:59',
    name, email, phone, segment, credit, since, street, city, zip, country, region)), 15), 16, 10) AS UNSIGNED)) FROM dw.d_customer);
