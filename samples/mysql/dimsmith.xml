<project>
  <connection name="crm"       url="${CRM_URL:-mysql://root@127.0.0.1:3306/crm}" password="${MYSQL_PASSWORD:-}"/>
  <connection name="warehouse" url="${DW_URL:-mysql://root@127.0.0.1:3306/dw}"   password="${MYSQL_PASSWORD:-}"/>
  <connection name="analytics" url="${CLICKHOUSE_URL:-clickhouse://default@127.0.0.1:8123/default}"
              password="${CLICKHOUSE_PASSWORD:-}"/>
  <serve listen="${LISTEN:-127.0.0.1:8470}"/>
  <publish to="analytics"/>
</project>
