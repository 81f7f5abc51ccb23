<transform name="orders">
  <source name="orders"   file="orders.csv"/>
  <source name="customer" transform="customers" rows="history"/>
  <select><![CDATA[
    SELECT o.order_id, ifNull(c.tk, 0) AS customer_tk, c.city, o.amount
    FROM orders o
    LEFT JOIN customer c
      ON c.id = o.customer_id AND c.time_start <= o.placed_at AND o.placed_at < c.time_end
  ]]></select>
  <check name="known-customer" severity="warn">SELECT order_id FROM result WHERE customer_tk = 0</check>
</transform>
