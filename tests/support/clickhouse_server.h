#pragma once

#include <memory>
#include <string>

#include "project/model.h"
#include "support/process.h"

namespace dimsmith::test {

/// A real ClickHouse server on a loopback port. Tests share it, so each uses names of its own.
class ClickHouseServer {
 public:
  /// Debian's 18.16, which takes dictionaries as XML. Both start on first use.
  static ClickHouseServer& oldest();
  /// chDB 26.7, which takes them as DDL.
  static ClickHouseServer& recent();

  /// One of its own, which is the oldest if it takes XML.
  explicit ClickHouseServer(bool takes_xml);
  /// A recent one, for ClickHouseCluster. `clusters` are further elements of `<remote_servers>`.
  ClickHouseServer(int tcp_port, const std::string& clusters);
  /// Kills it. Its files stay for start().
  void stop() { process_.reset(); }
  void start();

  bool takes_xml() const { return takes_xml_; }
  /// Where the oldest looks for `*_dictionary.xml`.
  fs::path config_dir() const { return folder_.path() / "dictionaries"; }

  /// Of its native protocol. The cluster `pair` has it twice.
  int tcp_port() const { return tcp_port_; }
  /// A user that has a password. So have `reader`, who is read-only, and `capped`, whose results
  /// the server cuts short at about 1,000 rows: the same one. And `loader`, who may just
  /// load dimensions in the database `loaded`, and does not see id 2 in its table `policed`.
  /// The profile of `abroad` has a time zone of its own, and a limit on the rows to read.
  Connection connection() const;
  /// The `<connection>` and `<publish>` elements of a project that publishes here.
  std::string project_xml(const std::string& connection_name = "analytics") const;

  /// The output, tab-separated, without its last newline. Throws an Error.
  std::string query(const std::string& sql) const;

 private:
  void configure(const std::string& clusters);

  bool takes_xml_;
  Environment environment_;
  int port_ = free_port();
  int tcp_port_ = free_port();
  ScratchFolder folder_{fs::temp_directory_path()};
  std::unique_ptr<Process> process_;
};

}  // namespace dimsmith::test
