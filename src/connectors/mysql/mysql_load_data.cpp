#include "connectors/mysql/mysql_load_data.h"

#include <mariadb/mysql.h>

#include "base/error.h"
#include "base/log.h"
#include "connectors/certificates.h"
#include "connectors/registry.h"
#include "data/row_cursor.h"

namespace dimsmith {
namespace {

using Handle = std::unique_ptr<MYSQL, decltype(&mysql_close)>;

/// The rows as the text that LOAD DATA reads by default.
class RowsAsFile {
 public:
  RowsAsFile(RowStream& rows, const Zone& zone) : row_(rows, zone) {}

  void stand_in_for_any_file(MYSQL* mysql) {
    mysql_set_local_infile_handler(
        mysql,
        [](void** file, const char* /*name*/, void* self) {
          static_cast<RowsAsFile*>(*file = self)->was_asked_for = true;
          return 0;
        },
        [](void* self, char* buffer, unsigned size) {
          return static_cast<RowsAsFile*>(self)->read(buffer, size);
        },
        [](void* /*self*/) {},
        [](void* /*self*/, char* message, unsigned /*size*/) {
          *message = '\0';
          return 1;
        },
        this);
  }

  bool was_asked_for = false;
  bool has_ended = false;
  uint64_t count = 0;
  std::exception_ptr failure;

 private:
  int read(char* buffer, size_t size) {
    try {
      if (text_.size() - sent_ < size) text_.erase(0, std::exchange(sent_, 0));
      while (text_.size() < size && !has_ended) {
        has_ended = !row_.next();
        if (!has_ended) add_row();
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
      return -1;
    }
    const size_t copied = text_.copy(buffer, size, sent_);
    sent_ += copied;
    return static_cast<int>(copied);
  }

  void add_row() {
    const size_t columns = row_.schema().size();
    for (size_t i = 0; i < columns; ++i) {
      if (row_.is_null(i)) {
        text_ += "\\N";
      } else {
        add_escaped(row_.text(i));
      }
      text_ += i + 1 < columns ? '\t' : '\n';
    }
    ++count;
  }

  void add_escaped(std::string_view value) {
    size_t done = 0;
    for (size_t i = 0; i < value.size(); ++i) {
      if (value[i] != '\\' && value[i] != '\t' && value[i] != '\n') continue;
      text_.append(value, done, i - done) += '\\';
      done = i;
    }
    text_ += value.substr(done);
  }

  RowCursor row_;
  std::string text_;
  size_t sent_ = 0;
};

bool connect(MYSQL* mysql, const Connection& settings) {
  const auto set = [&](mysql_option option, const auto& value) {
    mysql_options(mysql, option, &value);
  };
  set(MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
  set(MYSQL_OPT_LOCAL_INFILE, 1U);
  set(MYSQL_OPT_CONNECT_TIMEOUT, settings.connect_timeout_seconds);
  set(MYSQL_OPT_READ_TIMEOUT, settings.timeout_seconds);
  set(MYSQL_OPT_WRITE_TIMEOUT, settings.timeout_seconds);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (settings.tls) {
    set(MYSQL_OPT_SSL_ENFORCE, true);
    set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, true);
    mysql_options(mysql, MYSQL_OPT_SSL_CA, trusted_certificates(settings).c_str());
  }
  return mysql_real_connect(mysql, settings.host.c_str(), settings.user.c_str(),
                            settings.password.c_str(), settings.database.c_str(), settings.port,
                            nullptr, 0) != nullptr &&
         mysql_query(mysql,
                     "SET sql_mode = 'STRICT_ALL_TABLES', sql_notes = 0, time_zone = '+00:00', "
                     "autocommit = 1, net_read_timeout = 3600") == 0;
}

std::string first_warning(MYSQL* mysql) {
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
      mysql_query(mysql, "SHOW WARNINGS LIMIT 1") == 0 ? mysql_store_result(mysql) : nullptr,
      mysql_free_result);
  char** const row = result ? mysql_fetch_row(result.get()) : nullptr;
  return row == nullptr ? "the server left out some rows" : row[2];
}

}  // namespace

bool mysql_load_data(const Connection& connection, const std::string& table,
                     const std::string& columns, RowStream& rows, const Zone& zone) {
  RowsAsFile file(rows, zone);
  const Handle handle(mysql_init(nullptr), mysql_close);
  MYSQL* const mysql = handle.get();
  file.stand_in_for_any_file(mysql);
  const std::string sql = fmt::format(
      "LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET binary ({})", table, columns);
  const bool loaded = connect(mysql, connection) && mysql_query(mysql, sql.c_str()) == 0;
  if (file.failure) std::rethrow_exception(file.failure);
  if (!file.was_asked_for) {
    log::debug("no LOAD DATA: {}", mysql_error(mysql));
    return false;
  }
  if (!loaded) fail("{}: {}", label_of(connection), mysql_error(mysql));
  // With LOCAL, the server only warns of what it would otherwise refuse.
  if (mysql_warning_count(mysql) > 0 || !file.has_ended || mysql_affected_rows(mysql) != file.count)
    fail("{}: {}", label_of(connection), first_warning(mysql));
  return true;
}

}  // namespace dimsmith
