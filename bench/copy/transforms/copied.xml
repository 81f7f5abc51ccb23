<transform name="copied">
  <source name="customer" connection="crm" table="customer"/>
  <table connection="analytics" mode="append" order-by="id"/>
</transform>
