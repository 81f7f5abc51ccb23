<transform name="customers">
  <source name="customer" connection="crm" table="customer"/>
  <source name="address"  connection="crm" table="address"/>
  <source name="country"  connection="crm" table="country"/>
  <select>
    SELECT c.id, c.name, c.email, c.phone, c.segment, c.credit, c.since,
           a.street, a.city, a.zip, k.name AS country, k.region
    FROM customer c
    JOIN address a ON a.id = c.address_id
    JOIN country k ON k.id = a.country_id
  </select>
  <dimension connection="warehouse" table="d_customer" key="id"/>
</transform>
