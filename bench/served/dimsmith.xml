<project>
  <connection name="crm"       url="${MARIADB_URL}/crm"/>
  <connection name="warehouse" url="${MARIADB_URL}/served"/>
  <serve listen="127.0.0.1:${SERVE_PORT}" token="bench-token"/>
</project>
