<project>
  <connection name="bus" url="kafka://${KAFKA_BROKER}"/>
  <connection name="analytics" url="${CLICKHOUSE_URL}"/>
</project>
