#include "connectors/postgresql/postgres_session.h"

#include <algorithm>
#include <cerrno>

#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "base/error.h"
#include "base/log.h"
#include "connectors/certificates.h"
#include "connectors/registry.h"

namespace dimsmith {
namespace {

/// libpq fills whatever is left out from PG* variables, so all that picks a server is stated, even
/// if empty. Only a missing password is left to PGPASSWORD and ~/.pgpass.
std::string connection_string(const Connection& settings) {
  std::string text;
  const auto set = [&](std::string_view key, std::string_view value) {
    text += fmt::format("{}='{}' ", key, replace_all(replace_all(value, "\\", "\\\\"), "'", "\\'"));
  };
  set("host", settings.host);
  set("hostaddr", "");
  set("port", std::to_string(settings.port));
  set("dbname", settings.database);
  set("user", settings.user);
  if (!settings.password.empty()) set("password", settings.password);
  set("options", "");
  set("target_session_attrs", "any");
  set("gssencmode", "disable");
  set("sslmode", settings.tls ? "verify-full" : "prefer");
  if (settings.tls) set("sslrootcert", trusted_certificates(settings).string());
  set("client_encoding", "UTF8");
  set("application_name", "dimsmith");
  return text;
}

std::string on_one_line(std::string_view message) {
  return join(spell_each(split(trim(message), '\n'), trim), " ");
}

/// False if the time ran out.
bool is_ready(const PGconn* connection, short events, int seconds) {
  constexpr int kLongestPoll = 2'000'000;
  pollfd socket{.fd = PQsocket(connection), .events = events};
  int ready = 0;
  do {
    ready = poll(&socket, 1, std::min(seconds, kLongestPoll) * 1000);
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

void log_notice(void* /*unused*/, const char* notice) {
  log::debug("PostgreSQL says: {}", on_one_line(notice));
}

}  // namespace

PostgresSession::PostgresSession(const Connection& settings)
    : label_(label_of(settings)),
      timeout_seconds_(settings.timeout_seconds),
      connection_(PQconnectStart(connection_string(settings).c_str()), PQfinish),
      line_(nullptr, PQfreemem) {
  require(PQstatus(connection_.get()) != CONNECTION_BAD);
  // Connecting step by step lets this cover the notices of the login too.
  PQsetNoticeProcessor(connection_.get(), log_notice, nullptr);
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
       step = PQconnectPoll(connection_.get())) {
    require(step != PGRES_POLLING_FAILED);
    const short events = step == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    if (!is_ready(connection_.get(), events, settings.connect_timeout_seconds)) {
      fail("{}: no answer within the connect-timeout of {} s", label_,
           settings.connect_timeout_seconds);
    }
  }
  require(PQsetnonblocking(connection_.get(), 1) == 0);
}

uint64_t PostgresSession::execute(const std::string& sql) {
  settle();
  return parse_number<uint64_t>(PQcmdTuples(run(sql).get())).value_or(0);
}

std::vector<TextRow> PostgresSession::query(const std::string& sql) {
  settle();
  const Result result = run(sql);
  std::vector<TextRow> rows;
  for (int i = 0; i < PQntuples(result.get()); ++i) {
    TextRow& row = rows.emplace_back(PQnfields(result.get()));
    for (int j = 0; j < PQnfields(result.get()); ++j) {
      if (PQgetisnull(result.get(), i, j) == 0) row[j] = PQgetvalue(result.get(), i, j);
    }
  }
  return rows;
}

std::vector<PostgresField> PostgresSession::describe(const std::string& sql) {
  settle();
  require(PQsendPrepare(connection_.get(), "", sql.c_str(), 0, nullptr) == 1);
  checked(last_result());
  require(PQsendDescribePrepared(connection_.get(), "") == 1);
  const Result result = checked(last_result());
  std::vector<PostgresField> fields(PQnfields(result.get()));
  for (int i = 0; i < PQnfields(result.get()); ++i) {
    fields[i] = {PQfname(result.get(), i), PQftype(result.get(), i), PQfmod(result.get(), i)};
  }
  return fields;
}

void PostgresSession::survive_failures() {
  execute("SAVEPOINT dimsmith");
  has_savepoint_ = true;
}

std::optional<std::string_view> PostgresSession::receive_line() {
  if (receive()) return std::string_view(line_.get(), line_size_ - 1);
  checked(last_result());
  return std::nullopt;
}

void PostgresSession::send(std::string_view lines) {
  require(PQputCopyData(connection_.get(), lines.data(), static_cast<int>(lines.size())) == 1);
  flush();
}

void PostgresSession::end_sending() {
  require(PQputCopyEnd(connection_.get(), nullptr) == 1);
  checked(last_result());
}

PostgresSession::Result PostgresSession::run(const std::string& sql) {
  // Unlike PQsendQuery, this takes only one statement.
  require(PQsendQueryParams(connection_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr,
                            0) == 1);
  return checked(last_result());
}

void PostgresSession::settle() {
  require(true);
  if (copy_ == Copy::Sending) require(PQputCopyEnd(connection_.get(), "abandoned") == 1);
  while (copy_ == Copy::Receiving && receive()) {
  }
  if (copy_ != Copy::None) last_result();
  const PGTransactionStatusType status = PQtransactionStatus(connection_.get());
  if (status == PQTRANS_IDLE) has_savepoint_ = false;
  if (status == PQTRANS_INERROR && has_savepoint_) run("ROLLBACK TO dimsmith");
}

bool PostgresSession::receive() {
  char* line = nullptr;
  int size = 0;
  while ((size = PQgetCopyData(connection_.get(), &line, 1)) == 0) wait(POLLIN);
  require(size >= -1);
  line_.reset(line);
  line_size_ = static_cast<size_t>(size);
  return size > 0;
}

/// The statement's first error, else its last result, or the start of its COPY.
PostgresSession::Result PostgresSession::last_result() {
  flush();
  copy_ = Copy::None;
  Result last(nullptr, PQclear);
  while (copy_ == Copy::None) {
    while (PQisBusy(connection_.get()) == 1) wait(POLLIN);
    Result next(PQgetResult(connection_.get()), PQclear);
    if (!next) break;
    if (PQresultStatus(next.get()) == PGRES_COPY_OUT) copy_ = Copy::Receiving;
    if (PQresultStatus(next.get()) == PGRES_COPY_IN) copy_ = Copy::Sending;
    if (!last || PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last = std::move(next);
  }
  return last;
}

PostgresSession::Result PostgresSession::checked(Result result) const {
  if (PQresultStatus(result.get()) != PGRES_FATAL_ERROR) return result;
  Strings parts;
  for (const char field : {PG_DIAG_MESSAGE_PRIMARY, PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT}) {
    const char* part = PQresultErrorField(result.get(), field);
    if (part != nullptr) parts.push_back(on_one_line(part));
  }
  require(!parts.empty());
  fail("{}: {}", label_, join(parts, "; "));
}

void PostgresSession::flush() {
  int pending = 0;
  while ((pending = PQflush(connection_.get())) == 1) wait(POLLIN | POLLOUT);
  require(pending == 0);
}

void PostgresSession::wait(short events) {
  // The rest of a long TLS record may have left the socket without reaching libpq.
  const auto* tls = static_cast<const SSL*>(PQsslStruct(connection_.get(), "OpenSSL"));
  if (tls == nullptr || SSL_pending(tls) == 0) {
    require(PQsocket(connection_.get()) >= 0);
    timed_out_ = !is_ready(connection_.get(), events, timeout_seconds_);
  }
  require(PQconsumeInput(connection_.get()) == 1);
}

void PostgresSession::require(bool succeeded) const {
  if (timed_out_) {
    fail("{}: the server stayed silent past the connection's timeout of {} s", label_,
         timeout_seconds_);
  }
  if (!succeeded) fail("{}: {}", label_, on_one_line(PQerrorMessage(connection_.get())));
}

}  // namespace dimsmith
