<transform name="customers">
  <source name="customer" file="samples/crm/customer.csv"/>
  <source name="address"  file="samples/crm/address.csv"/>
  <source name="city"     file="samples/crm/city.csv"/>
  <select>
    SELECT c.id, c.name, a.street AS address, t.name AS city
    FROM customer c
    JOIN address a ON a.id = c.address_id
    JOIN city t ON t.id = a.city_id
  </select>
  <dimension table="d_customer" key="id"/>
</transform>
