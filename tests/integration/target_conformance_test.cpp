// What target.h promises, on every target.

#include <algorithm>

#include <catch2/catch.hpp>

#include "base/error.h"
#include "connectors/registry.h"
#include "data/batch_builder.h"
#include "data/row_cursor.h"
#include "support/mysql_server.h"
#include "support/postgres_server.h"
#include "support/test_database.h"

namespace dimsmith::test {
namespace {

using Creation = Evolution::Creation;
using Test = Condition::Test;

const Column kId{"id", Type::integer(64)};
const Column kName{"name", Type::text(20).with_nullable(true)};
const Column kAmount{"amount", Type::integer(64).with_nullable(true)};
const Column kSeen{"seen", Type::date_time(6).with_nullable(true)};
const Schema kColumns = {kId, kName, kAmount, kSeen};
const TableName kTable{"t"};
const Strings kLines = {"1|a|10|2020-01-01 00:00:00", "2||20|2021-01-01 00:00:00.000001",
                        "3|NULL|-30|NULL"};

/// From lines as TestDatabase::lines() gives them.
Rows rows_of(const Schema& columns, const Strings& lines) {
  std::vector<TextRow> rows;
  for (const std::string& line : lines) {
    TextRow& row = rows.emplace_back();
    for (const std::string& value : split(line, '|')) {
      row.push_back(value == "NULL" ? std::nullopt : std::optional(value));
    }
  }
  return [=] { return stream_of(columns, rows); };
}

/// Gives a batch, then throws.
class BrokenStream : public RowByRowStream {
 public:
  BrokenStream() : RowByRowStream({kId}) {}

 private:
  bool add_row() override {
    if (++id_ > 20'000) fail("the stream broke");
    builder().add_integer(0, id_);
    return true;
  }

  int64_t id_ = 100;
};

const Rows kBroken = [] { return std::make_unique<BrokenStream>(); };

ChangeSet no_seal() { return {}; }
ChangeSet broken_seal() { fail("the seal broke"); }

class TargetUnderTest {
 public:
  explicit TargetUnderTest(System system) : db(system), target(open()) {}

  TestDatabase db;
  std::unique_ptr<Target> target;

  std::unique_ptr<Target> open() const { return open_target(db.connection(), Access::Write); }

  TableChange creation(Creation how = Creation::Atomic) const {
    return {.table = kTable,
            .evolution = {how, target->columns_for(kColumns), {}, {"id"}, {"name", "seen"}},
            .inserts = {rows_of(kColumns, kLines)}};
  }

  void commit(const TableChange& change) const { target->commit({change}, no_seal); }

  void fail_to_commit(const TableChange& change, const std::string& message,
                      ChangeSet (*seal)() = no_seal) {
    CHECK_THROWS_WITH(target->commit({change}, seal), Catch::Contains(message));
    target = open();
  }

  std::string ids(const Filter& filter) const {
    Strings found = spell_each(read_as_text(*target->read(kTable, {kId}, filter)),
                               [](const TextRow& row) { return *row[0]; });
    std::sort(found.begin(), found.end());
    return join(found, " ");
  }

  Checksum checksum(const Filter& filter = {}) const {
    return target->checksum(kTable, kColumns, filter);
  }

  bool has_unique_keys() const { return db.system() != System::ClickHouse; }

  Strings lines() const { return db.lines("SELECT * FROM t ORDER BY id"); }
};

void check_lock(TargetUnderTest& subject) {
  const std::string name = subject.target->canonical_name("t");
  REQUIRE(subject.target->lock(name, 0));
  subject.commit(subject.creation());
  const std::unique_ptr<Target> other = subject.open();
  CHECK_FALSE(other->lock(other->canonical_name("t"), 0));
  subject.target.reset();
  CHECK(other->lock(name, 30));
}

void check_describe(TargetUnderTest& subject) {
  CHECK_FALSE(subject.target->describe("t"));
  Schema wanted = {kId, kName, kSeen};
  for (const char* type : {"Bool", "Int8", "UInt8", "UInt32", "UInt64", "Decimal(38, 10)",
                           "Float32", "Float64", "String", "FixedString(3)", "Date", "DateTime"}) {
    wanted.push_back({type, Type::parse(type).with_nullable(true)});
  }
  const StoredColumns made = subject.target->columns_for(wanted);
  subject.commit({kTable, {Creation::Atomic, made, {}, {"id"}}});
  const StoredColumns found = subject.target->describe("t").value();
  REQUIRE(names_of(found) == names_of(wanted));
  for (size_t i = 0; i < made.size(); ++i) {
    INFO(made[i].name << " as " << found[i].declared);
    CHECK(found[i].type == made[i].type);
    Type plain = wanted[i].type.plain();
    // ClickHouse's String is for text and bytes alike.
    plain.binary = plain.binary && !found[i].holds_whole_type;
    CHECK(found[i].type.holds(plain));
    CHECK_FALSE(found[i].may_alter);
  }
}

void check_filters(TargetUnderTest& subject) {
  subject.commit(subject.creation());
  CHECK(subject.lines() == kLines);
  CHECK(subject.ids({}) == "1 2 3");
  CHECK(subject.ids({{{kName, Test::Equal, "a"}}}) == "1");
  CHECK(subject.ids({{{kAmount, Test::Below, "10"}}}) == "3");
  CHECK(subject.ids({{{kAmount, Test::Above, "-30"}, {kId, Test::Above, "1"}}}) == "2");
  CHECK(subject.ids({{{kSeen, Test::NullOrAtLeast, "2021-01-01 00:00:00.000001"}}}) == "2 3");
  CHECK(subject.ids({.highest = "amount"}) == "2");
  CHECK(subject.ids({.highest = "seen"}) == "2");
  CHECK(subject.ids({.among = rows_of({kId}, {})}).empty());
  CHECK(subject.ids({.among = rows_of({kName}, {"a", "it's \\"})}) == "1");
  CHECK(subject.ids({.among = rows_of({kName, kAmount}, {"a|20", "|20"})}) == "2");
  Strings many;
  for (int id = 25'000; id > 1; --id) many.push_back(fmt::format("{}|20", id));
  CHECK(subject.ids({.among = rows_of({kId, kAmount}, many)}) == "2");
}

void check_checksum(TargetUnderTest& subject) {
  subject.commit(subject.creation());
  const Checksum whole = subject.checksum();
  CHECK(whole.rows == 3);
  CHECK(subject.checksum({{{kId, Test::Below, "2"}}}) +
            subject.checksum({.among = rows_of({kId}, {"2", "3"})}) ==
        whole);
  CHECK(subject.checksum({{{kId, Test::Above, "3"}}}) == Checksum());

  std::vector<Checksum> seen = {whole};
  for (const char* edit : {
           "amount = 30 - amount WHERE id < 3",
           "name = CASE id WHEN 1 THEN '' ELSE 'a' END WHERE id < 3",
           "name = '' WHERE id = 3",
           "name = 'A' WHERE id = 2",
           "name = 'A ' WHERE id = 2",
           "amount = 30 WHERE id = 3",
           "amount = 0 WHERE id = 3",
           "amount = NULL WHERE id = 3",
           "seen = '2021-01-01 00:00:00.000002' WHERE id = 2",
           "name = 'A 1', amount = 0 WHERE id = 2",
       }) {
    INFO(edit);
    subject.db.execute({std::string("UPDATE t SET ") + edit});
    const Checksum now = subject.checksum();
    CHECK(std::count(seen.begin(), seen.end(), now) == 0);
    seen.push_back(now);
  }
}

void check_evolution(TargetUnderTest& subject) {
  subject.db.execute(
      {"CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(3) DEFAULT 'x,y' NOT "
       "NULL, amount SMALLINT DEFAULT 7 NOT NULL, note VARCHAR(5) NOT NULL)",
       "INSERT INTO t VALUES (1, 'a\xC3\xA9', -5, 'n')"});
  const StoredColumns old = subject.target->describe("t").value();
  CHECK((old[1].has_default && !old[3].has_default));
  const StoredColumns wider = subject.target->columns_for(
      {{"label", Type::text(50)}, {"amount", Type::decimal(22, 2)}, kSeen});
  StoredColumn optional = old[3];
  optional.type.nullable = true;
  const Evolution evolution{
      .added = {wider[2]}, .changed = {{old[1], wider[0]}, {old[2], wider[1]}, {old[3], optional}}};
  CHECK_FALSE(subject.target->ddl("t", evolution).empty());
  CHECK(subject.target->describe("t")->size() == 4);

  subject.commit(
      {.table = kTable,
       .evolution = evolution,
       .inserts = {rows_of({kId}, {"2"}), rows_of({kId, wider[0].column(), wider[1].column()},
                                                  {"3|much longer|99999999999999999999.25"})}});
  CHECK(subject.db.lines("SELECT id, label, amount, note, seen FROM t ORDER BY id") ==
        Strings{"1|a\xC3\xA9|-5.00|n|NULL", "2|x,y|7.00|NULL|NULL",
                "3|much longer|99999999999999999999.25|NULL|NULL"});
  if (subject.has_unique_keys())
    CHECK_THROWS(subject.db.execute({"INSERT INTO t (id) VALUES (1)"}));
  CHECK_THROWS(subject.db.execute({"UPDATE t SET label = NULL"}));
}

void check_commit(TargetUnderTest& subject) {
  subject.commit(subject.creation());
  const TableChange change{
      .table = kTable,
      .deletes = {{.among = rows_of({kId}, {"1"})}},
      .updates = {rows_of({kId, kName}, {"2|NULL", "3|NULL"}), rows_of({kId, kAmount}, {"3|5"})},
      .inserts = {rows_of({kId, kName}, {"1|new"})}};
  subject.fail_to_commit(change, "the seal broke", broken_seal);
  TableChange broken = change;
  broken.inserts.push_back(kBroken);
  subject.fail_to_commit(broken, "the stream broke");
  broken.inserts.back() = rows_of({kId}, {"2"});
  if (subject.has_unique_keys()) subject.fail_to_commit(broken, "test");
  broken = change;
  broken.updates.push_back(rows_of({kId, kAmount}, {"2|1", "9|1"}));
  subject.fail_to_commit(broken, "an update of 2 rows found 1");
  REQUIRE(subject.lines() == kLines);

  subject.target->commit({change}, [&] {
    CHECK(subject.ids({{{kName, Test::Equal, "new"}}}) == "1");
    CHECK(subject.lines() == kLines);
    return ChangeSet{{.table = kTable, .inserts = {rows_of({kId}, {"4"})}}};
  });
  CHECK(subject.lines() == Strings{"1|new|NULL|NULL", "2|NULL|20|2021-01-01 00:00:00.000001",
                                   "3|NULL|5|NULL", "4|NULL|NULL|NULL"});
}

void check_creation(TargetUnderTest& subject) {
  TableChange broken = subject.creation();
  subject.fail_to_commit(broken, "the seal broke", broken_seal);
  broken.inserts.push_back(kBroken);
  subject.fail_to_commit(broken, "the stream broke");
  CHECK_FALSE(subject.target->describe("t"));

  subject.target->commit({subject.creation()}, [&] {
    CHECK(subject.ids({}) == "1 2 3");
    CHECK_FALSE(subject.open()->describe("t"));
    return ChangeSet();
  });
  subject.commit({kTable, subject.creation(Creation::IfMissing).evolution});
  CHECK(subject.lines() == kLines);
  subject.commit({kTable, subject.creation(Creation::Replace).evolution});
  CHECK(subject.lines().empty());
}

void check_privileges(TargetUnderTest& subject) {
  // These are the grants that docs/databases.md lists.
  const System system = subject.db.system();
  Connection user = subject.db.connection();
  user.user = "least_" + user.database;
  const std::string login =
      fmt::format("CREATE USER {} {} '{}'", user.user,
                  system == System::Postgres ? "PASSWORD" : "IDENTIFIED BY", user.password);
  if (system == System::ClickHouse) {
    user.user = "loader";
    user.database = "loaded";
    subject.db.execute({"CREATE DATABASE IF NOT EXISTS loaded"});
  } else if (system == System::Postgres) {
    open_source(PostgresServer::shared().root())->execute(login);
    subject.db.execute(
        {fmt::format("REVOKE ALL ON DATABASE {} FROM PUBLIC", user.database),
         fmt::format("GRANT CONNECT, TEMPORARY ON DATABASE {} TO {}", user.database, user.user),
         "GRANT USAGE, CREATE ON SCHEMA public TO " + user.user});
  } else {
    const auto root = open_source(
        (system == System::MariaDb ? MysqlServer::mariadb() : MysqlServer::mysql9()).root());
    root->execute(login);
    root->execute(
        fmt::format("GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, CREATE TEMPORARY "
                    "TABLES ON {}.* TO {}",
                    user.database, user.user));
  }
  subject.target = open_target(user, Access::Write);
  REQUIRE(subject.target->lock("t", 0));
  subject.commit(subject.creation());
  const Column added{"added", kAmount.type};
  subject.commit({.table = kTable,
                  .evolution = {.added = subject.target->columns_for({added})},
                  .deletes = {{.among = rows_of({kId}, {"1"})}},
                  .updates = {rows_of({kId, added}, {"2|5"})},
                  .inserts = {rows_of({kId, added}, {"4|5"})}});
  CHECK(subject.target->describe("t")->size() == 5);
  CHECK(subject.ids({{{added, Test::Equal, "5"}}}) == "2 4");
}

void check_conformance(System system) {
  TargetUnderTest subject(system);
  DYNAMIC_SECTION(subject.db.system_name()) {
    SECTION("a lock lasts as long as its target") { check_lock(subject); }
    SECTION("a new table is described as it was made") { check_describe(subject); }
    SECTION("filters pick their rows") { check_filters(subject); }
    SECTION("checksums add up, and notice any edit") { check_checksum(subject); }
    SECTION("evolving keeps values, defaults and keys") { check_evolution(subject); }
    SECTION("a commit is all or nothing") { check_commit(subject); }
    SECTION("a new table appears only with its rows") { check_creation(subject); }
    if (system == System::Sqlite) return;
    SECTION("the documented privileges are enough") { check_privileges(subject); }
  }
}

}  // namespace

TEST_CASE("every target keeps the contract", "[conformance]") {
  check_conformance(GENERATE(values(kTargetSystems)));
}

TEST_CASE("MySQL keeps the contract of a target", "[mysql9]") { check_conformance(System::Mysql9); }

}  // namespace dimsmith::test
