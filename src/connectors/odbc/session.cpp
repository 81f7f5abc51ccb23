#include "connectors/odbc/session.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/secrets.h"
#include "connectors/odbc/utf16.h"
#include "connectors/registry.h"
#include "project/odbc_url.h"

namespace dimsmith::odbc {
namespace {

// ODBC's functions take no const, but change none of their inputs.
SQLCHAR* narrow(const char* text) { return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text)); }
SQLWCHAR* wide(const char16_t* text) {
  return reinterpret_cast<SQLWCHAR*>(const_cast<char16_t*>(text));
}

Handle new_environment(const std::string& label) {
  Handle environment(SQL_HANDLE_ENV, nullptr, label);
  environment.check(
      SQLSetEnvAttr(environment.get(), SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0));
  return environment;
}

/// Those of the options that `stated` does not have.
std::string unstated(std::string_view options, const std::string& stated) {
  std::string added;
  for (const std::string& option : split(options, ';')) {
    const std::string key = option.substr(0, option.find('=') + 1);
    if (!key.empty() && !contains(to_lower(stated), to_lower(";" + key)))
      added.append(option).append(";");
  }
  return added;
}

}  // namespace

Handle::Handle(SQLSMALLINT kind, const Handle* parent, std::string label)
    : kind_(kind), label_(std::move(label)) {
  const SQLRETURN code =
      SQLAllocHandle(kind, parent == nullptr ? nullptr : parent->get(), &handle_);
  if (parent != nullptr) parent->check(code);
  if (handle_ == nullptr) fail("cannot start unixODBC");
}

Handle::Handle(Handle&& other) noexcept
    : kind_(other.kind_),
      handle_(std::exchange(other.handle_, nullptr)),
      label_(std::move(other.label_)) {}

Handle::~Handle() {
  if (handle_ != nullptr) SQLFreeHandle(kind_, handle_);
}

bool Handle::check(SQLRETURN code) const {
  if (code == SQL_SUCCESS || code == SQL_SUCCESS_WITH_INFO || code == SQL_NO_DATA)
    return code != SQL_NO_DATA;
  constexpr SQLSMALLINT kMostRecords = 3;
  Strings reasons;
  std::array<char, 6> state{};
  std::array<char, 1024> text{};
  SQLINTEGER native = 0;
  SQLSMALLINT length = 0;
  for (SQLSMALLINT record = 1; record <= kMostRecords; ++record) {
    const SQLRETURN found = SQLGetDiagRec(kind_, handle_, record, narrow(state.data()), &native,
                                          narrow(text.data()), text.size(), &length);
    if (found != SQL_SUCCESS && found != SQL_SUCCESS_WITH_INFO) break;
    const std::string reason =
        replace_all(trim(replace_all(text.data(), "[unixODBC]", "")), "\n", " ");
    if (!has(reasons, reason)) reasons.push_back(reason);
  }
  fail("{}: {}", label_,
       reasons.empty() ? "the driver failed, and gave no reason" : join(reasons, "; "));
}

Session::Session(const Connection& settings)
    : timeout_seconds_(settings.timeout_seconds),
      environment_(new_environment(label_of(settings))),
      connection_(SQL_HANDLE_DBC, &environment_, label_of(settings)) {
  // A driver may lack these.
  SQLSetConnectAttr(connection_.get(), SQL_ATTR_LOGIN_TIMEOUT,
                    as_pointer(settings.connect_timeout_seconds), 0);
  SQLSetConnectAttr(connection_.get(), SQL_ATTR_CONNECTION_TIMEOUT, as_pointer(timeout_seconds_),
                    0);
  std::string text = settings.database;
  if (!settings.password.empty()) {
    register_secret(odbc_value(settings.password));
    text += fmt::format("PWD={};", odbc_value(settings.password));
  }
  // Only a connection shows how to connect well.
  connect(text);
  try {
    dialect_ = &dialect_of(info(SQL_DBMS_NAME));
    is_wide_ = keeps_wide_text();
    if (const std::string added = unstated(dialect_->driver_options, text);
        is_wide_ || !added.empty()) {
      disconnect();
      connect(text + added);
    }
    if (!dialect_->session_setup.empty()) execute(std::string(dialect_->session_setup));
  } catch (const Error&) {
    disconnect();
    throw;
  }
}

void Session::connect(const std::string& text) {
  SQLHDBC handle = connection_.get();
  connection_.check(is_wide_ ? SQLDriverConnectW(handle, nullptr, wide(to_utf16(text).c_str()),
                                                 SQL_NTS, nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT)
                             : SQLDriverConnect(handle, nullptr, narrow(text.c_str()), SQL_NTS,
                                                nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT));
}

void Session::disconnect() noexcept {
  SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
  SQLDisconnect(connection_.get());
}

bool Session::keeps_wide_text() const {
  constexpr std::u16string_view kProbe = u"'Ω😀'";
  std::array<char16_t, 64> echo{};
  SQLINTEGER length = 0;
  const SQLRETURN code = SQLNativeSqlW(connection_.get(), wide(kProbe.data()), kProbe.size(),
                                       wide(echo.data()), echo.size() / 2, &length);
  return code == SQL_ERROR ||
         std::u16string_view(echo.data(), echo.size()).find(kProbe) != std::u16string_view::npos;
}

std::string Session::info(SQLUSMALLINT kind) const {
  std::array<char, 256> text{};
  connection_.check(SQLGetInfo(connection_.get(), kind, text.data(), text.size(), nullptr));
  return std::string(trim(text.data()));
}

SQLUINTEGER Session::mask(SQLUSMALLINT kind) const {
  SQLUINTEGER bits = 0;
  connection_.check(SQLGetInfo(connection_.get(), kind, &bits, sizeof bits, nullptr));
  return bits;
}

Handle Session::new_statement() const {
  Handle statement(SQL_HANDLE_STMT, &connection_, label());
  SQLSetStmtAttr(statement.get(), SQL_ATTR_QUERY_TIMEOUT, as_pointer(timeout_seconds_), 0);
  return statement;
}

Handle Session::prepare(const std::string& sql) const {
  Handle statement = new_statement();
  statement.check(is_wide_ ? SQLPrepareW(statement.get(), wide(to_utf16(sql).c_str()), SQL_NTS)
                           : SQLPrepare(statement.get(), narrow(sql.c_str()), SQL_NTS));
  return statement;
}

Handle Session::execute(const std::string& sql) const {
  Handle statement = new_statement();
  statement.check(is_wide_ ? SQLExecDirectW(statement.get(), wide(to_utf16(sql).c_str()), SQL_NTS)
                           : SQLExecDirect(statement.get(), narrow(sql.c_str()), SQL_NTS));
  return statement;
}

Handle Session::list_tables(const char* catalog, const char* schema, const char* table,
                            const char* kinds) const {
  Handle statement = new_statement();
  const auto length = [](const char* text) -> SQLSMALLINT { return text == nullptr ? 0 : SQL_NTS; };
  statement.check(SQLTables(statement.get(), narrow(catalog), length(catalog), narrow(schema),
                            length(schema), narrow(table), length(table), narrow(kinds),
                            length(kinds)));
  return statement;
}

Handle Session::list_key(const std::string& schema, const std::string& table) const {
  Handle statement = new_statement();
  const bool any = schema.empty();
  const SQLSMALLINT length = any ? 0 : SQL_NTS;
  statement.check(is_wide_ ? SQLPrimaryKeysW(statement.get(), nullptr, 0,
                                             wide(any ? nullptr : to_utf16(schema).c_str()), length,
                                             wide(to_utf16(table).c_str()), SQL_NTS)
                           : SQLPrimaryKeys(statement.get(), nullptr, 0,
                                            narrow(any ? nullptr : schema.c_str()), length,
                                            narrow(table.c_str()), SQL_NTS));
  return statement;
}

void Session::begin_transaction() {
  connection_.check(
      SQLSetConnectAttr(connection_.get(), SQL_ATTR_AUTOCOMMIT, as_pointer(SQL_AUTOCOMMIT_OFF), 0));
}

}  // namespace dimsmith::odbc
