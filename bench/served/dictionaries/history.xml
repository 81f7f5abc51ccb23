<dictionary from="customers" rows="history"/>
