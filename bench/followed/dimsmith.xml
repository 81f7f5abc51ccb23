<project>
  <connection name="bus" url="kafka://${KAFKA_BROKER}"/>
  <connection name="warehouse" url="${MARIADB_URL}/followed"/>
  <connection name="analytics" url="${CLICKHOUSE_URL}"/>
  <serve listen="127.0.0.1:${SERVE_PORT}"/>
  <publish to="analytics"/>
</project>
