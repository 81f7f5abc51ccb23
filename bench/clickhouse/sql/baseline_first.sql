CREATE VIEW dw.customer_now AS
SELECT c.id AS id, c.name AS name, email, phone, segment, credit, since, street, city, zip,
       k.name AS country, region
FROM crm.customer c JOIN crm.address a ON a.id = c.address_id JOIN crm.country k ON k.id = a.country_id;

CREATE TABLE dw.baseline ENGINE = MergeTree ORDER BY tuple() AS
SELECT *, halfMD5(concat(id, '|', valid_from)) AS version_id, toDateTime(0, 'UTC') AS valid_from,
       CAST(NULL, 'Nullable(DateTime(\'UTC\'))') AS valid_to
FROM dw.customer_now;
