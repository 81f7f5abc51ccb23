-- One event for each of the first @keys customers.
CREATE OR REPLACE TABLE crm.event AS
SELECT s.*, TIMESTAMP '2025-01-01 00:00:00' AS at FROM dw.customer_now s WHERE s.id <= @keys;
