<project>
  <connection name="crm"       url="${CLICKHOUSE_SERVER}/crm"/>
  <connection name="warehouse" url="${CLICKHOUSE_SERVER}/dw"/>
  <engine connection="warehouse"/>
</project>
