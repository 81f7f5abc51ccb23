#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/text.h"
#include "base/time.h"

/// What project files say, as plain structs. Variables are filled in, paths are absolute, and each
/// `origin` is a "file:line" for messages.
namespace dimsmith {

/// A user's SQL, without a closing semicolon. Its `${NAME}`s stay apart from the text until the
/// dialect that must quote them is known.
struct SqlText {
  struct Piece {
    std::string text;
    bool is_value = false;
    /// Of a value that a <variable> gives: its name. `text` is filled in when the transform runs.
    std::string variable;
  };
  std::vector<Piece> pieces;
  std::string origin;

  bool empty() const { return pieces.empty(); }

  std::string render(const std::function<std::string(std::string_view)>& quote_literal) const {
    std::string sql;
    for (const Piece& piece : pieces)
      sql += piece.is_value ? quote_literal(piece.text) : piece.text;
    return sql;
  }
};

/// What only a connection to Kafka has.
struct KafkaAccess {
  Strings brokers;   ///< "host:port". The connection's own host and port are the first one's.
  std::string sasl;  ///< The mechanism as Kafka spells it; empty for no login.
  std::map<std::string, std::string> options;  ///< librdkafka's.
  std::string registry;  ///< A schema registry's URL, without a closing slash; empty for none.
  std::string registry_user;
  std::string registry_password;
};

struct Connection {
  std::string name;
  std::string scheme;  ///< "mysql", "sqlite", "clickhouse", ...
  std::string host;    ///< An IPv6 address has no brackets.
  int port = 0;        ///< The scheme's default if the URL has none.
  std::string user;
  std::string password;
  std::string database;          ///< For SQLite, the file.
  std::string schema;            ///< Of PostgreSQL; empty for the user's search path.
  Zone zone;                     ///< Of date-times without one.
  bool null_zero_dates = false;  ///< Of MySQL: also in a column that allows no NULL.
  bool keeps_padding = false;    ///< Of PostgreSQL: the spaces that fill a char(n).
  bool tls = false;              ///< Always verified.
  fs::path ca_file;              ///< Empty for the system's certificates.
  int connect_timeout_seconds = 10;
  int timeout_seconds = 300;  ///< The longest that the server may stay silent.
  KafkaAccess kafka;
  std::string origin;

  /// The same for connections that log in to one server as one user.
  std::string account() const { return user + "@" + host + ":" + std::to_string(port); }
};

struct DeclaredColumn {
  std::string name;
  std::string type;  ///< As the user spelled it.
  std::string origin;
};

enum class DateOrder { Unstated, DayFirst, MonthFirst };

/// What a text file cannot say about itself. Each is empty or 0 unless the user stated it.
struct TextOptions {
  std::string encoding;
  char delimiter = 0;
  std::optional<size_t> skip_rows;  ///< Lines above the header.
  char decimal = 0;                 ///< '.' or ','.
  DateOrder date_order = DateOrder::Unstated;
  std::string sheet;
  bool has_header = true;
  std::optional<std::string> null_text;
};

/// Where a source's file is fetched from.
struct Download {
  std::string url;   ///< May hold secrets.
  Strings headers;   ///< "Name: value".
  fs::path ca_file;  ///< Empty for the system's certificates.
  uint64_t max_bytes = 10'000'000'000;
  int timeout_seconds = 300;  ///< The longest that the server may stay silent.
};

/// For each second; 0 for no limit.
struct Rate {
  double rows = 0;
  double bytes = 0;
};

/// How many rows may be left out.
struct ErrorLimit {
  uint64_t rows = 0;
  double percent = 0;  ///< Of the rows that were read.

  bool allows_any() const { return rows > 0 || percent > 0; }
};

struct Topic {
  enum class Format { Json, ConnectJson, JsonSchema, Avro, Protobuf };

  std::string name;
  Format format = Format::Json;
  bool is_debezium = false;
  bool from_latest = false;  ///< A table's first load leaves out the messages that are there.
  uint64_t batch_rows = 0;
  Micros batch_wait = 5 * kSecond;
  ErrorLimit max_errors;  ///< The same as a <table>'s.

  /// The columns that it has beside its messages' fields, for those who name them.
  Strings added_columns() const {
    Strings names = {"_key", "_partition", "_offset", "_timestamp"};
    if (is_debezium) names.insert(names.end(), {"_op", "_time", "_sequence", "_deleted"});
    return names;
  }
};

/// Exactly one of `table`, `tables`, `query`, `file`, `download`, `topic` and `transform` is set.
struct Source {
  std::string name;
  std::string connection;
  std::string table;
  Strings columns;  ///< Of a table; empty for all.
  SqlText where;
  SqlText query;
  std::string tables;  ///< A pattern, in place of `table`, for a <table> target.
  std::string split_by;
  uint64_t parallel = 1;
  Rate max_rate;
  std::string incremental;           ///< The column that grows whenever a row is written.
  std::optional<uint64_t> lookback;  ///< In seconds, or in that column's units if it is a number.
  Strings key;                       ///< Of an incremental table; empty for its primary key.

  fs::path file;  ///< May be a pattern.
  Download download;
  std::string format;  ///< One of kFileFormats; by default the extension's.
  Zone zone;           ///< Of a file's date-times without one.
  TextOptions text;

  Topic topic;

  std::string transform;
  bool history = false;  ///< All of a dimension's versions, not only the open ones.

  std::string row_number;  ///< Names an added column that counts the rows as they were read.
  bool empty_is_null = false;
  std::vector<DeclaredColumn> declared;
  std::string origin;

  bool is_topic() const { return !topic.name.empty(); }
  bool is_file() const { return !file.empty() || !download.url.empty(); }
};

/// A <variable>: a query whose one row gives values to the SQL of a transform's sources.
struct QueriedVariable {
  Strings names;  ///< One for each column.
  std::string connection;
  SqlText query;
  std::string origin;
};

/// How values get into the columns of a target.
struct Storing {
  bool converts = false;  ///< They are converted to the table's types, even with loss.
  bool empty_is_null = false;
  bool null_is_default = false;  ///< In a ClickHouse column that allows no NULL.
};

enum class OnChange { Version, Overwrite, OverwriteAll, Ignore };

struct ColumnRule {
  std::string name;
  OnChange on_change = OnChange::Version;
  std::string was;
  std::string origin;
};

struct Dimension {
  enum class Input { Snapshot, Changes };

  std::string connection;  ///< Empty for the embedded default.
  std::string table;       ///< By default the transform's name.
  Strings key;

  std::string technical_key = "tk";
  std::string version = "version";
  std::string start = "time_start";
  std::string end = "time_end";
  std::string current;  ///< Empty for no flag.
  bool unknown_row = false;
  int64_t unknown_key = 0;
  std::optional<Micros> first_start;  ///< A reading of the connection's clock, like `open_end`.
  bool first_starts_late = false;     ///< A first version starts as a later one would.
  std::optional<Micros> open_end;
  /// Columns for the time of the load that inserted a row, last updated it, or did either.
  std::string inserted_at;
  std::string updated_at;
  std::string written_at;
  Storing storing;

  Input input = Input::Snapshot;
  bool close_missing = true;        ///< deletes="close".
  double max_deletes_percent = 20;  ///< 100 turns the guard off.
  std::string effective;
  std::string deleted;
  std::string sequence;

  std::vector<ColumnRule> columns;
  std::string origin;
};

/// A <table>: a target without history.
struct PlainTable {
  enum class Mode { Replace, Append, Upsert };

  std::string connection;  ///< Empty for the embedded default.
  std::string name;        ///< With a source's `tables`, `*` stands for each one's name.
  Mode mode = Mode::Replace;
  Strings key;                ///< Of an upsert; empty for the source table's primary key.
  bool by_position = false;   ///< The rows fill the table's columns in order, whatever their names.
  Strings insert_only;        ///< Columns that an upsert does not update.
  std::string technical_key;  ///< A column that numbers new rows; empty for none.
  Storing storing;
  uint64_t batch_rows = 0;  ///< 0 leaves it to the connector.
  ErrorLimit max_errors;
  std::string engine;  ///< These three are ClickHouse SQL, for a new table.
  std::string order_by;
  std::string partition_by;
  std::vector<SqlText> before;  ///< A statement each.
  std::vector<SqlText> after;
  std::string origin;
};

/// A SELECT over `result` and the sources that must give no rows.
struct Check {
  std::string name;
  SqlText select;
  bool only_warns = false;
  std::string origin;
};

struct Transform {
  std::string name;
  std::vector<QueriedVariable> variables;
  std::vector<Source> sources;
  SqlText select;  ///< Empty for all of the only source.
  std::vector<Check> checks;
  std::optional<Dimension> dimension;
  std::optional<PlainTable> table;
  std::string origin;

  bool has_target() const { return dimension || table; }
  bool has_topic() const;
  /// Whether its SELECT or a check has that word.
  bool mentions(std::string_view word) const;
};

/// An <attribute> of a dictionary. Each text is empty unless it is stated.
struct AttributeRule {
  std::string name;
  std::string type;
  std::string default_value;
  SqlText expression;
  bool hierarchical = false;
  bool injective = false;
  std::string origin;
};

/// A database's address as ClickHouse reaches it.
struct Replica {
  std::string host;
  int port = 0;      ///< 0 for the connection's.
  int priority = 1;  ///< The lowest is tried first.
};

struct Dictionary {
  enum class Versions { Current, Latest, History, All };
  enum class Feed { Http, Direct, Push };

  std::string name;
  std::string from;  ///< A transform's name.
  /// Then `from` is a transform of that one source, which Project::transform_names() leaves out.
  bool has_own_source = false;
  Strings key;  ///< Empty if that transform is a dimension.
  Versions rows = Versions::Current;
  SqlText where;  ///< That on a table of its own is the source's instead.
  Strings exclude;
  Strings range;  ///< Empty, or two columns.
  bool range_end_inclusive = false;
  std::vector<AttributeRule> attributes;

  std::string layout = "auto";
  std::map<std::string, std::string> options;
  Feed feed = Feed::Http;
  std::vector<Replica> replicas;
  uint64_t lifetime_min = 3600;
  uint64_t lifetime_max = 86400;
  std::string origin;
};

struct Serve {
  std::string host = "127.0.0.1";
  int port = 8470;
  std::string url;    ///< How ClickHouse reaches us, without a closing slash. Never empty.
  std::string token;  ///< Empty for a generated one.
  fs::path data_dir;
  fs::path tls_cert;  ///< Both are empty for plain HTTP.
  fs::path tls_key;
  int idle_seconds = 120;

  /// How a client on this host reaches `host` and `port`.
  std::string local_url() const;
};

/// Where the engine's SQL runs.
struct EngineSite {
  std::string connection;  ///< Empty for this process.
  std::string cluster;     ///< Empty for one server.
  std::string origin;
};

struct Publish {
  std::string to;       ///< A connection's name.
  fs::path config_dir;  ///< Empty for DDL.
  std::string cluster;  ///< For ON CLUSTER; empty for one server.
  std::string origin;
};

}  // namespace dimsmith
