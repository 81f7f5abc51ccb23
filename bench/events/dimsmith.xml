<project>
  <connection name="crm"       url="${MARIADB_URL}/crm"/>
  <connection name="warehouse" url="${MARIADB_URL}/dw"/>
</project>
