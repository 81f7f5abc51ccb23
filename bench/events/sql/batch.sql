-- 1,000 changes, spread over @keys customers. Set @batch to 1, 2, 3, ...; every second one is late.
CREATE OR REPLACE TABLE crm.event AS
SELECT s.*, TIMESTAMP '2025-06-01 00:00:00' + INTERVAL IF(@batch % 2, @batch, -@batch) DAY AS at
FROM crm.seq_0_to_999 n JOIN dw.customer_now s ON s.id = 1 + n.seq * (@keys DIV 1000) + @batch DIV 4;
UPDATE crm.event SET credit = credit + @batch;
