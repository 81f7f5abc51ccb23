<dictionary name="customers" from="customers"/>
