UPDATE customer SET credit = round(credit + 1, 2), updated_at = CURRENT_TIMESTAMP WHERE id % 200 = @night;
UPDATE address SET street = '@night New Street', updated_at = CURRENT_TIMESTAMP WHERE id % 200 = @night;
