# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The customers as 200 dimensions, each with tables of its own.

workload small
seed small $((rows / 200))
mv small/transforms/customers.xml small/sql
for file in small/sql/*; do mv "$file" "$file.one"; done
for n in {1..200}; do
  for table in customer address; do
    echo "CREATE TABLE ${table}_$n LIKE $table; INSERT INTO ${table}_$n SELECT * FROM $table;"
  done >>small/sql/copies.sql
  for file in baseline_first.sql baseline_night.sql night.sql differences.sql customers.xml; do
    sed -E -e "s/(\.|table=\")(customer|address)\b/\1\2_$n/g" \
      -e "s/\b(customers|customer_now|baseline|d_customer|changed)\b/&_$n/g" \
      "small/sql/$file.one" >>"small/sql/$file"
  done
  mv small/sql/customers.xml "small/transforms/customers_$n.xml"
done
sql crm_small <small/sql/copies.sql
shape small "200 dimensions of $((rows / 200)) rows"
