<dictionary from="customers" where="id &lt;= 10000"/>
