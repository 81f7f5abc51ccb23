<project>
  <connection name="crm"       url="${MARIADB_URL}/crm"/>
  <connection name="analytics" url="${CLICKHOUSE_URL}"/>
</project>
