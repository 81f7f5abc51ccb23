#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "convert/java_properties.h"
#include "convert/kettle/encryption.h"
#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

TEST_CASE("a source takes values from a query, numbers its rows and reads '' as NULL",
          "[sources]") {
  const System system = GENERATE(values(kSqlSystems));
  const TestDatabase database(system);
  INFO(database.system_name());
  const std::string instant = system == System::Postgres ? "timestamptz" : "TIMESTAMP NULL";
  // 10:00 in the connection's zone, as each system takes it for that type.
  const std::string ten = system == System::Sqlite     ? "'2024-01-01 10:00:00'"
                          : system == System::Postgres ? "'2024-01-01 01:00:00+00'"
                                                       : "FROM_UNIXTIME(1704070800)";
  database.execute(
      {fmt::format("CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), seen {})", instant),
       fmt::format("INSERT INTO t VALUES (1, '', {0}), (2, 'x', {0})", ten)});
  TestProject project;
  project.write("dimsmith.xml",
                "<project>" + database.xml("db", R"(timezone="Asia/Tokyo")") + "</project>");
  project.write("transforms/copied.xml", R"(<transform>
      <variable name="last,since" connection="db">
        SELECT coalesce(max(id), -1), coalesce(max(seen), '2024-01-01 09:00:00') FROM copied
      </variable>
      <source name="t" connection="db" row-number="n" empty="null">
        <query>SELECT id, a, seen FROM t WHERE id > ${last} AND seen >= ${since} ORDER BY id DESC</query>
      </source>
      <table connection="db" mode="append"/>
    </transform>)");
  project.succeed({"load"});
  database.execute(
      {fmt::format("INSERT INTO t VALUES (3, 'y', {}), (4, 'old', '2023-12-01 00:00:00')", ten)});
  project.succeed({"load"});
  CHECK(database.lines("SELECT id, a, n FROM copied ORDER BY id") ==
        Strings{"1|NULL|2", "2|x|1", "3|y|1"});
}

TEST_CASE("a variable's query must give one row, and its name must stand bare", "[sources]") {
  const TestDatabase database(System::Sqlite);
  database.execute({"CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1), (2)"});
  TestProject project;
  project.write("dimsmith.xml", "<project>" + database.xml("db") + "</project>");
  const auto write = [&](const std::string& name, const std::string& query,
                         const std::string& rest) {
    project.write("transforms/" + name + ".xml",
                  fmt::format(R"(<transform><variable name="v" connection="db" query="{}"/>
                                   <source name="t" connection="db" table="t" {}/></transform>)",
                              query, rest));
  };
  write("none", "SELECT id FROM t WHERE id > 2", "");
  write("many", "SELECT id FROM t", "");
  write("wide", "SELECT 1, 2", "");
  write("clash", "SELECT 1", R"(row-number="ID")");
  write("null", "SELECT NULL", R"(where="id > ${v}")");
  CHECK_THAT(project.fail_with(1, {"load"}),
             Contains("its query gives no row") && Contains("its query gives several rows") &&
                 Contains("its query gives 2 columns") &&
                 Contains("it has a column 'ID' already") && Contains("'v' is NULL") &&
                 !Contains("transform 'null'"));
  write("null", "SELECT 1", R"(where="id LIKE '${v}%'")");
  CHECK_THAT(project.fail_with(2, {"load"}), Contains("a <variable> is a whole value"));
}

TEST_CASE("Kettle's passwords and properties are read", "[kettle]") {
  CHECK(kettle::decrypted("Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde") == "password");
  CHECK(kettle::decrypted("Encrypted ").empty());
  CHECK(kettle::decrypted("plain") == "plain");
  CHECK_THROWS_WITH(kettle::decrypted("Encrypted xyz"), "its encrypted password is damaged");
  CHECK(parse_java_properties("# c\r\na = 1\\\n  2\nb\\ c:\\u00e9\\t\nd\n") ==
        std::map<std::string, std::string>{{"a", "12"}, {"b c", "é\t"}, {"d", ""}});
}

TEST_CASE("a path of Windows that is not mapped gets a note", "[kettle]") {
  TestProject project;
  project.environment["KETTLE_HOME"] = project.path();
  project.write("a.ktr", R"(<transformation><step><name>Read</name><type>CsvInput</type>
      <filename>E:\data\a.csv</filename><separator>,</separator><enclosure>"</enclosure>
      <fields><field><name>a</name><type>String</type></field></fields></step></transformation>)");
  CHECK_THAT(project.succeed({"convert", project.path("a.ktr")}), Contains("E:/data; --map"));
}

TEST_CASE("passwords among a database's options and in SQL are left out", "[kettle][options]") {
  TestProject project;
  project.environment["KETTLE_HOME"] = project.path();
  project.write("a.ktr", R"(<transformation><connection><name>erp</name><type>MSSQL</type>
      <server>erp1</server><database>sales;Password=hunter22;encrypt=no</database></connection>
      <step><name>Read</name><type>TableInput</type><connection>erp</connection>
        <variables_active>Y</variables_active><sql>SELECT '${KEY_PWD}' AS a</sql></step>
    </transformation>)");
  project.succeed({"convert", project.path("a.ktr"), "--param", "KEY_PWD=hunter33"});
  CHECK_THAT(project.read("transforms/a.xml"), Contains("'${KEY_PWD}'"));
  CHECK_THAT(project.read("dimsmith.xml"), Contains("Database=sales;encrypt=no") &&
                                               Contains("${ERP_PASSWORD}") &&
                                               !Contains("hunter22"));
}

TEST_CASE("a converted project keeps variables, and no password or unused connection", "[kettle]") {
  TestProject project;
  project.environment["KETTLE_HOME"] = project.path();
  project.write(".kettle/kettle.properties",
                "db.host=crm1\nSECRET=Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde\nPORT=1\n");
  project.write(".kettle/shared.xml",
                R"(<sharedobjects><connection><name>CRM</name><type>MYSQL</type>
      <server>${db.host}</server><port>${PORT}</port><database>${BASE}</database>
      <username>etl</username><password>${SECRET}</password></connection></sharedobjects>)");
  project.write("a.ktr", R"(<transformation>
      <info><parameters><parameter><name>PORT</name><default_value>3307</default_value></parameter>
      </parameters></info>
      <connection><name>unused</name><type>DB2</type></connection>
      <connection><name>dw</name><type>GENERIC</type><password>hunter22</password><attributes>
        <attribute><code>CUSTOM_URL</code><attribute>jdbc:postgresql://dw1/dw?user=bi</attribute></attribute>
      </attributes></connection>
      <order><hop><from>Read</from><to>Find town</to></hop></order>
      <step><name>Read</name><type>TableInput</type><connection>crm</connection>
        <variables_active>Y</variables_active>
        <sql>SELECT id, town_id FROM ${TABLE} WHERE kind = '${KIND}';</sql></step>
      <step><name>Find town</name><type>DBLookup</type><connection>dw</connection>
        <lookup><schema>geo</schema><table>town</table>
          <key><name>town_id</name><field>id</field><condition>=</condition></key>
          <value><name>name</name><rename>town</rename></value></lookup></step>
    </transformation>)");
  CHECK_THAT(
      project.succeed(
          {"convert", project.path("a.ktr"), "--param", "TABLE=person", "--param", "KIND=new"}),
      Contains("the value of TABLE was pasted in") && Contains("set DW_GEO_PASSWORD, SECRET."));
  CHECK(project.read("dimsmith.xml") == R"(<project>
  <connection name="crm" url="mysql://etl@${db_host:-crm1}:${PORT:-3307}/${BASE}"
              password="${SECRET}"/>
  <connection name="dw_geo" url="postgresql://bi@dw1/dw" schema="geo" padding="keep"
              password="${DW_GEO_PASSWORD}"/>
</project>
)");
  CHECK(project.read("transforms/a.xml") == R"(<!-- Converted from a.ktr, step "Find town". -->
<transform name="a">
  <source name="person" connection="crm" table="person" where="kind = '${KIND:-new}'" empty="null"/>
  <source name="town" connection="dw_geo" table="town" empty="null"/>
  <select>
    WITH x -> if(toTypeName(x) NOT LIKE '%String%', x, CAST(
      trimRight(toString(x)),
      toTypeName(x))) AS unpadded
    SELECT p.id, p.town_id, t.name AS town
    FROM person p
    LEFT ANY JOIN town t ON unpadded(t.id) = unpadded(p.town_id)
  </select>
</transform>
)");
}

}  // namespace
}  // namespace dimsmith::test
