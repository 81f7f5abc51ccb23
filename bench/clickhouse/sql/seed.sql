-- The tables of ../../customers/sql/seed.sql, with the same values.
CREATE DATABASE crm;
CREATE DATABASE dw;

CREATE TABLE crm.country (id UInt32, name String, region String) ENGINE = MergeTree ORDER BY id;
INSERT INTO crm.country
SELECT number, concat('Country ', number), concat('Region ', number % 7) FROM numbers(1, 200);

CREATE TABLE crm.address (
  id UInt32, street String, city String, zip Nullable(String), country_id UInt32, updated_at DateTime)
ENGINE = MergeTree ORDER BY id;
INSERT INTO crm.address
WITH toString(number) AS seq
SELECT number, concat(CRC32(seq) % 9000, ' ', lower(left(hex(MD5(seq)), 12)), ' Street'),
       concat('City ', CRC32('c' || seq) % 5000), leftPad(toString(CRC32('z' || seq) % 100000), 5, '0'),
       1 + CRC32('k' || seq) % 200, toDateTime('2025-01-01') + number
FROM numbers(1, {rows:UInt64});

CREATE TABLE crm.customer (
  id UInt32, name String, email Nullable(String), phone Nullable(String), segment String,
  credit Decimal(12, 2), since Date, address_id UInt32, updated_at DateTime)
ENGINE = MergeTree ORDER BY id;
INSERT INTO crm.customer
WITH toString(number) AS seq
SELECT number, concat('Name ', lower(left(hex(MD5('n' || seq)), 14))),
       concat(lower(left(hex(MD5('e' || seq)), 10)), '@example.com'),
       if(number % 10 = 0, NULL, concat('+1-555-', CRC32(seq) % 10000000)),
       ['retail', 'smb', 'enterprise', 'public'][1 + number % 4],
       toDecimal64(CRC32('m' || seq) % 10000000, 2) / 100, toDate('2010-01-01') + CRC32('d' || seq) % 5000,
       1 + (number * 7919) % {rows:UInt64}, toDateTime('2025-01-01') + number
FROM numbers(1, {rows:UInt64});

OPTIMIZE TABLE crm.address FINAL;
OPTIMIZE TABLE crm.customer FINAL;
