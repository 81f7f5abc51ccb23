-- The steps of a dbt-clickhouse snapshot that checks all columns: stage the new versions and the
-- ends of the old ones, build the whole table again beside itself, and exchange the two. It does
-- not look for deleted keys.
CREATE TABLE dw.staged ENGINE = MergeTree ORDER BY tuple() AS
WITH {at:DateTime('UTC')} AS at,
     open AS (SELECT * FROM dw.baseline WHERE valid_to IS NULL),
     (s.name != o.name OR s.email IS DISTINCT FROM o.email OR s.phone IS DISTINCT FROM o.phone
      OR s.segment != o.segment OR s.credit != o.credit OR s.since != o.since OR s.street != o.street
      OR s.city != o.city OR s.zip IS DISTINCT FROM o.zip OR s.country != o.country
      OR s.region != o.region) AS differs
SELECT 'insert' AS change, s.*, halfMD5(concat(s.id, '|', at)) AS staged_id, at AS staged_at
FROM dw.customer_now s LEFT JOIN open o ON o.id = s.id WHERE o.version_id = 0 OR differs
UNION ALL
SELECT 'update', s.*, o.version_id, at FROM dw.customer_now s JOIN open o ON o.id = s.id WHERE differs;

CREATE TABLE dw.rebuilt AS dw.baseline;

INSERT INTO dw.rebuilt SELECT * FROM dw.baseline WHERE version_id NOT IN (SELECT staged_id FROM dw.staged);

INSERT INTO dw.rebuilt
SELECT b.* EXCEPT valid_to, ended.staged_at FROM dw.baseline b
JOIN (SELECT staged_id, staged_at FROM dw.staged WHERE change = 'update') ended ON staged_id = version_id;

INSERT INTO dw.rebuilt SELECT * EXCEPT change, NULL FROM dw.staged WHERE change = 'insert';

EXCHANGE TABLES dw.rebuilt AND dw.baseline;
DROP TABLE dw.rebuilt;
DROP TABLE dw.staged;
