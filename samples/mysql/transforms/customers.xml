<transform name="customers">
  <source name="customer" connection="crm" table="customer"/>
  <source name="address"  connection="crm" table="address"/>
  <source name="city"     connection="crm" table="city"/>
  <select>
    SELECT c.id, c.name, a.street AS address, t.name AS city
    FROM customer c
    JOIN address a ON a.id = c.address_id
    JOIN city t ON t.id = a.city_id
  </select>
  <dimension connection="warehouse" table="d_customer" key="id"/>
</transform>
