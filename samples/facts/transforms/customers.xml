<transform name="customers">
  <source name="changes" file="customer_changes.csv"/>
  <dimension table="d_customer" key="id" input="changes" effective="changed_at" unknown-row="true"/>
</transform>
