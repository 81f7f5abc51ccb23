-- As sql/baseline_night.sql, with room for the pages that it looks up.
PRAGMA crm.cache_size = -500000; PRAGMA cache_size = -500000; PRAGMA temp_store = MEMORY;
BEGIN;
CREATE TEMPORARY TABLE changed AS
SELECT s.*, CURRENT_TIMESTAMP AS load_time, COALESCE(d.version, 0) + 1 AS next_version, d.tk AS old_tk FROM (
SELECT c.id, c.name, c.email, c.phone, c.segment, c.credit, c.since, a.street, a.city, a.zip, k.name AS country, k.region
FROM customer c JOIN address a ON a.id = c.address_id JOIN country k ON k.id = a.country_id) s
LEFT JOIN baseline d ON d.id = s.id AND d.time_end = '2199-12-31 23:59:59'
WHERE (d.name, d.email, d.phone, d.segment, d.credit, d.since, d.street, d.city, d.zip, d.country, d.region)
  IS NOT (s.name, s.email, s.phone, s.segment, s.credit, s.since, s.street, s.city, s.zip, s.country, s.region);
UPDATE baseline SET time_end = c.load_time FROM changed c WHERE c.old_tk = tk;
INSERT INTO baseline (version, time_start, time_end, id, name, email, phone, segment, credit, since, street, city, zip, country, region)
SELECT next_version, load_time, '2199-12-31 23:59:59', id, name, email, phone, segment, credit, since, street, city, zip, country, region
FROM changed;
COMMIT;
