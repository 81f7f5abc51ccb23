#pragma once

#include <memory>
#include <string>

#include <sql.h>
#include <sqlext.h>

#include "connectors/odbc/dialect.h"
#include "project/model.h"

namespace dimsmith::odbc {

/// One of unixODBC's handles. It must not outlast its parent.
class Handle {
 public:
  /// `label` starts its messages.
  Handle(SQLSMALLINT kind, const Handle* parent, std::string label);
  Handle(Handle&& other) noexcept;
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  SQLHANDLE get() const { return handle_; }
  const std::string& label() const { return label_; }
  /// Throws the driver's reasons if a call on this handle failed. Gives false for SQL_NO_DATA.
  bool check(SQLRETURN code) const;

 private:
  SQLSMALLINT kind_;
  SQLHANDLE handle_ = nullptr;
  std::string label_;
};

/// A connection through a driver. Text goes to and from a Unicode driver as UTF-16, and to and
/// from any other as UTF-8, since the driver manager's own conversion loses characters.
class Session {
 public:
  explicit Session(const Connection& settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { disconnect(); }

  const Dialect& dialect() const { return *dialect_; }
  const std::string& label() const { return connection_.label(); }
  bool is_wide() const { return is_wide_; }
  /// One of SQLGetInfo's texts or masks.
  std::string info(SQLUSMALLINT kind) const;
  SQLUINTEGER mask(SQLUSMALLINT kind) const;

  Handle new_statement() const;
  Handle prepare(const std::string& sql) const;
  Handle execute(const std::string& sql) const;
  /// The results of SQLTables and SQLPrimaryKeys. A null argument is any.
  Handle list_tables(const char* catalog, const char* schema, const char* table,
                     const char* kinds) const;
  Handle list_key(const std::string& schema, const std::string& table) const;
  /// Until the end of the session, which rolls it back.
  void begin_transaction();

 private:
  void connect(const std::string& text);
  void disconnect() noexcept;
  bool keeps_wide_text() const;

  int timeout_seconds_;
  Handle environment_;
  Handle connection_;
  const Dialect* dialect_ = nullptr;
  bool is_wide_ = false;
};

/// ODBC passes a number where it declares a pointer.
inline SQLPOINTER as_pointer(SQLULEN number) {
  return reinterpret_cast<SQLPOINTER>(number);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace dimsmith::odbc
