#include "support/clickhouse_server.h"

#include "base/error.h"
#include "connectors/clickhouse/client.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

constexpr const char* kUser = "publisher";
constexpr const char* kPassword = "clickhouse-secret";

// The zone is not UTC, so that a time that depends on it shows.
constexpr const char* kConfig = R"(<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <path>{0}/data/</path>
  <tmp_path>{0}/tmp/</tmp_path>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{1}</http_port>
  <tcp_port>{2}</tcp_port>
  <remote_servers><pair>
    <shard><replica><host>127.0.0.1</host><port>{2}</port></replica></shard>
    <shard><replica><host>localhost</host><port>{2}</port></replica></shard>
  </pair>{3}</remote_servers>
  <timezone>Asia/Tokyo</timezone>
  <mark_cache_size>100000000</mark_cache_size>
  <users_config>{0}/users.xml</users_config>
  <dictionaries_config>{0}/dictionaries/*_dictionary.xml</dictionaries_config>
</yandex>)";

// These are the grants that docs/clickhouse-dimensions.md lists.
constexpr const char* kLoaderGrants = R"(<grants>
  <query>GRANT SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE ON loaded.*</query>
  <query>GRANT TABLE ENGINE ON MergeTree</query>
  <query>GRANT SELECT ON system.processes</query>
  <query>GRANT SELECT ON system.parts</query>
  <query>GRANT SELECT ON system.mutations</query>
  <query>GRANT SELECT ON system.detached_parts</query>
</grants><databases><loaded><policed><filter>id != 2</filter></policed></loaded></databases>)";

// And these, those of docs/engine.md.
constexpr const char* kEngineGrants = R"(<grants>
  <query>GRANT SELECT, INSERT, CREATE TABLE, DROP TABLE ON staging.*</query>
  <query>GRANT TABLE ENGINE ON Log</query>
  <query>GRANT CREATE TEMPORARY TABLE ON *.*</query>
  <query>GRANT SELECT ON system.processes</query>
  <query>GRANT REMOTE ON *.*</query>
  <query>GRANT SELECT ON system.clusters</query>
</grants>)";

constexpr const char* kOddProfile = R"(<odd>
  <join_default_strictness>ANY</join_default_strictness>
  <transform_null_in>1</transform_null_in>
  <prefer_column_name_to_alias>1</prefer_column_name_to_alias>
  <format_tsv_null_representation>nil</format_tsv_null_representation>
  <output_format_json_quote_64bit_integers>1</output_format_json_quote_64bit_integers>
  <decimal_check_overflow>0</decimal_check_overflow>
  <async_insert>1</async_insert>
  <wait_for_async_insert>0</wait_for_async_insert>
</odd><abroad>
  <session_timezone>America/New_York</session_timezone>
  <max_rows_to_read>100000000</max_rows_to_read>
</abroad>)";

std::string user_xml(const std::string& name, const std::string& password,
                     const std::string& profile = "default", const std::string& more = {}) {
  return fmt::format(
      "<{0}><password>{1}</password><networks><ip>127.0.0.1</ip></networks>"
      "<profile>{2}</profile><quota>default</quota>{3}</{0}>",
      name, password, profile, more);
}

}  // namespace

ClickHouseServer& ClickHouseServer::oldest() {
  static ClickHouseServer server(true);
  return server;
}

ClickHouseServer& ClickHouseServer::recent() {
  static ClickHouseServer server(false);
  return server;
}

ClickHouseServer::ClickHouseServer(bool takes_xml) : takes_xml_(takes_xml) { configure({}); }

// chDB takes its zone from the machine, not from its config.
ClickHouseServer::ClickHouseServer(int tcp_port, const std::string& clusters)
    : takes_xml_(false), environment_{{"TZ", "Asia/Tokyo"}}, tcp_port_(tcp_port) {
  configure(clusters);
}

void ClickHouseServer::configure(const std::string& clusters) {
  make_folder(config_dir());
  write_atomically(folder_.path() / "config.xml",
                   fmt::format(kConfig, folder_.path().string(), port_, tcp_port_, clusters));
  write_atomically(folder_.path() / "users.xml",
                   "<yandex><profiles><default/><reader><readonly>1</readonly></reader>"
                   "<capped><max_result_rows>1000</max_result_rows><result_overflow_mode>break</"
                   "result_overflow_mode></capped>" +
                       std::string(takes_xml_ ? "<odd/><abroad/>" : kOddProfile) +
                       "</profiles><quotas><default/></quotas><users>" +
                       user_xml("odd", kPassword, "odd") + user_xml("abroad", kPassword, "abroad") +
                       user_xml("reader", kPassword, "reader") +
                       user_xml("capped", kPassword, "capped") + user_xml("default", "") +
                       user_xml("loader", kPassword, "default", kLoaderGrants) +
                       user_xml("stager", kPassword, "default", kEngineGrants) +
                       user_xml(kUser, kPassword) + "</users></yandex>");
  start();
}

void ClickHouseServer::start() {
  const fs::path config = folder_.path() / "config.xml";
  process_ = std::make_unique<Process>(
      takes_xml_ ? Strings{"/usr/sbin/clickhouse-server", "--config-file=" + config.string()}
                 : Strings{built_program("chdb_server"), config},
      environment_);
  wait_until("ClickHouse to start", [&] {
    if (!process_->running()) fail("ClickHouse did not start: {}", process_->err());
    try {
      return query("SELECT 1") == "1";
    } catch (const Error&) {
      return false;
    }
  });
}

Connection ClickHouseServer::connection() const {
  return {.name = "test",
          .scheme = "clickhouse",
          .host = "127.0.0.1",
          .port = port_,
          .user = kUser,
          .password = kPassword,
          .database = "default"};
}

std::string ClickHouseServer::project_xml(const std::string& connection_name) const {
  return fmt::format(
      R"(<connection name="{0}" url="clickhouse://{1}@127.0.0.1:{2}/default" password="{3}"/>)"
      R"(<publish to="{0}"{4}/>)",
      connection_name, kUser, port_, kPassword,
      takes_xml_ ? fmt::format(R"( config-dir="{}")", config_dir().string()) : "");
}

std::string ClickHouseServer::query(const std::string& sql) const {
  std::string output = clickhouse::Client(connection()).run(sql);
  if (output.ends_with('\n')) output.pop_back();
  return output;
}

}  // namespace dimsmith::test
