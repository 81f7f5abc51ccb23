<dictionary name="orders" from="orders" key="order_id"/>
