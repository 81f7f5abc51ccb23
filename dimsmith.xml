<project>
  <!-- With nothing here, dimensions go to the SQLite file warehouse.db and dictionary configs to
       generated/. To read from MySQL and publish to a ClickHouse server, add for example:

  <connection name="crm"       url="mysql://etl@127.0.0.1:3306/crm" password="${CRM_PASSWORD}"/>
  <connection name="analytics" url="clickhouse://default@127.0.0.1:8123/default"/>
  <publish to="analytics"/>
  -->
</project>
