SELECT count(*) FROM (
  SELECT 1 FROM (
    SELECT 1 AS side, version, time_start, time_end, id, name, email, phone, segment, credit, since,
           street, city, zip, country, region FROM baseline
    UNION ALL
    SELECT -1, version, time_start, time_end, id, name, email, phone, segment, credit, since,
           street, city, zip, country, region FROM d_customer) versions
  GROUP BY id, version, time_start < '1901-01-01', time_end > '2199-01-01',
           name, email, phone, segment, round(credit * 100), since, street, city, zip, country, region
  HAVING sum(side) <> 0) differences;
