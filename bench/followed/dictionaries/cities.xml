<dictionary from="cities"/>
