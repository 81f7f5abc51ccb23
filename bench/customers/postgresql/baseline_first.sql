CREATE TABLE baseline (
  tk BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, version INTEGER NOT NULL, time_start TIMESTAMP NOT NULL, time_end TIMESTAMP NOT NULL,
  id INTEGER NOT NULL, name VARCHAR(100) NOT NULL, email VARCHAR(100), phone VARCHAR(30), segment VARCHAR(20) NOT NULL,
  credit DECIMAL(12, 2) NOT NULL, since DATE NOT NULL, street VARCHAR(100) NOT NULL, city VARCHAR(60) NOT NULL,
  zip VARCHAR(10), country VARCHAR(60) NOT NULL, region VARCHAR(30) NOT NULL);
INSERT INTO baseline (version, time_start, time_end, id, name, email, phone, segment, credit, since, street, city, zip, country, region)
SELECT 1, '1900-01-01 00:00:00', '2199-12-31 23:59:59', s.* FROM (
SELECT c.id, c.name, c.email, c.phone, c.segment, c.credit, c.since, a.street, a.city, a.zip, k.name AS country, k.region
FROM customer c JOIN address a ON a.id = c.address_id JOIN country k ON k.id = a.country_id) s;
CREATE INDEX baseline_key ON baseline (id, time_end);
ANALYZE;
