<dictionary from="customers"/>
