// Kettle's jobs, through `convert`, `kitchen` and `pan`.

#include <csignal>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "support/test_database.h"
#include "support/test_project.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;

std::string entry(const std::string& name, const std::string& type, const std::string& body = "") {
  return fmt::format("<entry><name>{}</name><type>{}</type>{}</entry>", name, type, body);
}

std::string sql(const std::string& name, const std::string& text, const std::string& more = "") {
  return entry(name, "SQL",
               "<connection>db</connection><useVariableSubstitution>T</useVariableSubstitution>"
               "<sql>" +
                   text + "</sql>" + more);
}

/// An entry that leaves `text`, or its name, in the table `trace`.
std::string mark(const std::string& name, const std::string& text = "") {
  return sql(name, "INSERT INTO trace (what) VALUES ('" + (text.empty() ? name : text) + "')");
}

std::string call(const std::string& name, const std::string& file, const std::string& more = "") {
  return entry(name, file.ends_with(".ktr") ? "TRANS" : "JOB",
               "<filename>${Internal.Entry.Current.Directory}/" + file + "</filename>" + more);
}

std::string sets(const std::string& name, const std::string& value, const std::string& where) {
  return entry(
      name, "SET_VARIABLES",
      fmt::format("<replacevars>Y</replacevars><fields><field><variable_name>V</variable_name>"
                  "<variable_value>{}</variable_value><variable_type>{}</variable_type>"
                  "</field></fields>",
                  value, where));
}

/// "a>b" is unconditional, "a+b" on success, "a-b" on failure and "a!b" disabled.
std::string hops(const std::string& list) {
  std::string xml;
  for (const std::string& hop : split(list, ' ')) {
    const size_t at = hop.find_first_of(">+-!");
    xml += fmt::format(
        "<hop><from>{}</from><to>{}</to><enabled>{}</enabled><evaluation>{}"
        "</evaluation><unconditional>{}</unconditional></hop>",
        hop.substr(0, at), hop.substr(at + 1), hop[at] == '!' ? 'N' : 'Y',
        hop[at] == '-' ? 'N' : 'Y', hop[at] == '>' ? 'Y' : 'N');
  }
  return "<hops>" + xml + "</hops>";
}

std::string parameter(const std::string& name, const std::string& value) {
  return fmt::format("<parameter><name>{}</name><default_value>{}</default_value></parameter>",
                     name, value);
}

/// Kettle's files in `etl/`, and a database for them.
struct Kitchen : TestProject {
  Kitchen() {
    database.execute({"CREATE TABLE trace (n SERIAL, what TEXT)",
                      "CREATE TABLE s (id INT PRIMARY KEY, v VARCHAR(20))",
                      "INSERT INTO s VALUES (1, 'a')"});
    make_folder(path("tmp"));
    environment = {{"KETTLE_HOME", path()}, {"TMPDIR", path("tmp")}, {"TZ", "Asia/Tokyo"}};
    write(".kettle/kettle.properties",
          fmt::format("PORT={}\nDB_PASSWORD={}\n", login.port, login.password));
    write("etl/d.ktr", "<transformation><info><name>d</name><parameters>" +
                           parameter("TABLE", "d") + "</parameters></info>" + connection() + R"(
        <order><hop><from>in</from><to>out</to></hop></order>
        <step><name>in</name><type>TableInput</type><connection>db</connection>
          <sql>SELECT id, v FROM s</sql></step>
        <step><name>out</name><type>DimensionLookup</type><connection>db</connection>
          <table>${TABLE}</table><update>Y</update><min_year>1900</min_year><max_year>2199</max_year>
          <fields><key><name>id</name><lookup>id</lookup></key>
            <date><from>since</from><to>until</to></date>
            <field><name>v</name><lookup>v</lookup><update>Insert</update></field>
            <return><name>tk</name><creation_method>tablemax</creation_method>
              <version>version</version></return></fields></step></transformation>)");
  }

  std::string connection() const {
    return fmt::format(
        "<connection><name>db</name><type>MYSQL</type><server>127.0.0.1</server>"
        "<port>${{PORT}}</port><database>{}</database><username>{}</username>"
        "<password>${{DB_PASSWORD}}</password></connection>",
        login.database, login.user);
  }

  void job(const std::string& name, const std::string& entries, const std::string& hop_list,
           const std::string& parameters = "") const {
    write("etl/" + name + ".kjb", "<job><parameters>" + parameters + "</parameters>" +
                                      connection() + "<entries>" +
                                      entry("START", "SPECIAL", "<start>Y</start>") + entries +
                                      "</entries>" + hops(hop_list) + "</job>");
  }

  std::string take_trace() const {
    const Strings lines = database.lines("SELECT what FROM trace ORDER BY n");
    database.execute({"DELETE FROM trace"});
    return join(lines, " ");
  }

  TestDatabase database{System::MariaDb};
  const Connection& login = database.connection();
};

TEST_CASE("a Kettle job runs the same through kitchen and once converted", "[kitchen]") {
  Kitchen kitchen;
  const auto test = [](const std::string& name, const std::string& body) {
    return entry(name, "SIMPLE_EVAL", "<valuetype>variable</valuetype>" + body);
  };
  kitchen.write("etl/two.sql",
                "INSERT INTO trace (what) VALUES ('f;1'); --no space; \r\n"
                "/* ; */ INSERT INTO trace (what) VALUES ('f--2');");
  kitchen.job("sub/inner",
              mark("i", "${P}/${Q}/${R}") + sets("set", "up", "PARENT_JOB") +
                  entry("stop", "ABORT") + mark("never"),
              "START>set set>i i+stop i+never",
              parameter("P", "own") + parameter("Q", "own") + parameter("R", "own"));
  kitchen.job(
      "main",
      mark("a") + sql("bad", "SELECT * FROM absent") + mark("b") + mark("twice") + mark("off") +
          entry("mail", "MAIL") + entry("dummy", "SPECIAL", "<dummy>Y</dummy>") +
          sql("file", "",
              "<sqlfromfile>T</sqlfromfile><sqlfilename>"
              "${Internal.Job.Filename.Directory}/two.sql</sqlfilename>") +
          entry("inner", "JOB",
                "<specification_method>rep_name</specification_method><jobname>inner</jobname>"
                "<directory>/etl/sub</directory><parameters><parameter><name>Q</name>"
                "<value>${P}2</value></parameter></parameters>") +
          mark("v", "${V}") +
          test("big",
               "<variablename>N</variablename><fieldtype>number</fieldtype><comparevalue>9"
               "</comparevalue><successnumbercondition>greater</successnumbercondition>") +
          test("unset",
               "<variablename>${ABSENT}</variablename><successwhenvarset>Y</successwhenvarset>") +
          entry("log", "WRITE_TO_LOG", "<logmessage>P is ${P}</logmessage>") + call("d", "d.ktr") +
          call("again", "d.ktr") +
          call("other", "d.ktr",
               "<parameters><parameter><name>TABLE</name><value>e</value>"
               "</parameter></parameters>"),
      "START>a a+bad a!mail a>twice a+dummy bad+off bad-b b+twice dummy+off dummy>file file+inner "
      "inner+off inner-v v+big big-off big+unset unset+off unset-log log+d d+again again+other",
      parameter("P", "p") + parameter("N", "1"));
  const std::string trace = "a b twice twice f;1 f--2 x/x2/own up";

  kitchen.environment["P"] = "of the environment";
  CHECK_THAT(kitchen.succeed({"kitchen", "/file:etl/main.kjb", "-param:P=x", "-param=P=later",
                              "-param", "N=10", "-param:R=undeclared", "-norep", "-rep=r"}),
             Contains("log: P is x"));
  CHECK(kitchen.take_trace() == trace);
  CHECK(kitchen.database.value("SELECT COUNT(*) FROM d JOIN e USING (tk)") == "2");
  CHECK(fs::is_empty(kitchen.path("tmp")));

  CHECK_THAT(kitchen.succeed({"convert", kitchen.path("etl/main.kjb"), kitchen.path("etl/d.ktr"),
                              "--timezone", "Asia/Tokyo"}),

             Contains("jobs/main.xml\n  transforms/d.xml\n  transforms/e.xml\nNote"));
  CHECK_THAT(kitchen.read("dimsmith.xml"), !Contains(kitchen.login.password));
  kitchen.succeed({"run", "--param", "P=x", "--param", "N=10", "--param",
                   "DB_PASSWORD=" + kitchen.login.password});
  CHECK(kitchen.take_trace() == trace);
}

TEST_CASE("tests of variables give Kettle's answers", "[kitchen]") {
  const Kitchen kitchen;
  // Variable, type, condition, value to compare with, and the answer.
  const Strings cases = {"S|string|equal|it's a|true",      "S|string|different|it's a|false",
                         "S|string|contains|'s|true",       "S|string|notcontains|z|true",
                         "S|string|startswith|It|false",    "S|string|notstatwith|it|false",
                         "S|string|endswith|a|true",        "S|string|notendwith|a|false",
                         "S|string|regexp|\\w+.s a|true",   "S|string|regexp|it|false",
                         "S|string|inlist|x, it's a|true",  "S|string|notinlist|x,y|true",
                         "N|number|equal|10.0|true",        "N|number|between||true",
                         "N|number|inlist|1, 10|true",      "N|number|smaller|9|false",
                         "%%N%%|string|equal|${N}|true",    "B|boolean|true||true",
                         "N|boolean|false||true",           "UNSET|string|equal||true",
                         "${UNSET}|string|different||true", "${N}${B}|string|equal|10yes|true"};
  std::string entries;
  Strings hop_list;
  Strings answers;
  for (const std::string& each : cases) {
    const Strings parts = split(each, '|');
    const std::string name = fmt::format("t{}", answers.size());
    entries += entry(
        name, "SIMPLE_EVAL",
        fmt::format("<valuetype>variable</valuetype><variablename>{0}</"
                    "variablename><fieldtype>{1}</fieldtype>"
                    "<successcondition>{2}</successcondition><successnumbercondition>{2}</"
                    "successnumbercondition>"
                    "<successbooleancondition>{2}</successbooleancondition><comparevalue>{3}</"
                    "comparevalue><minvalue>1</minvalue><maxvalue>10</maxvalue>",
                    parts[0], parts[1], parts[2], parts[3]));
    hop_list.push_back("START>" + name);
    answers.push_back(fmt::format("test {}: {}\n", name, parts[4]));
  }
  kitchen.job("main", entries, join(hop_list, " "),
              parameter("S", "it's a") + parameter("N", "10") + parameter("B", "yes"));
  const std::string log = kitchen.succeed({"kitchen", "-file=etl/main.kjb"});
  for (const std::string& answer : answers) CHECK_THAT(log, Contains(answer));
  kitchen.succeed({"convert", kitchen.path("etl/main.kjb")});
  CHECK(kitchen.succeed({"run"}) == join(answers, "") + "job main: ok\n");
}

TEST_CASE("all that a Kettle job cannot be is refused in one message", "[kitchen]") {
  const Kitchen kitchen;
  kitchen.write("etl/bad.ktr",
                "<transformation><info/><step><name>odd</name><type>Odd</type></step>"
                "</transformation>");
  kitchen.job("main",
              mark("a") + sql("leak", "SELECT ${DB_PASSWORD}") + entry("mail", "MAIL") +
                  call("rows", "d.ktr", "<exec_per_row>Y</exec_per_row>") + call("bad", "bad.ktr") +
                  call("self", "main.kjb") + call("gone", "gone.ktr") + sets("set", "1", "JVM") +
                  mark("v", "${V}") +
                  entry("timer", "SPECIAL", "<start>Y</start><repeat>Y</repeat>"),
              "START>a a+leak a-mail a+rows a+bad a+self a+gone a+timer a+set set>v a-v");
  const std::string message = kitchen.fail_with(7, {"kitchen", "-file=etl/main.kjb"});
  for (const char* part :
       {"main.kjb: entry 'mail' (MAIL): this type of entry is not supported",
        "entry 'rows' (TRANS): it runs once for each row", "'odd'", "would run inside itself",
        "entry 'leak' (SQL): a password's variable", "entry 'gone' (TRANS): there is no file",
        "entry 'timer' (SPECIAL): it repeats",
        "entry 'v' (SQL): the values of its variables depend on the path"}) {
    CHECK_THAT(message, Contains(part));
  }
  CHECK(kitchen.take_trace().empty());
  CHECK(fs::is_empty(kitchen.path("tmp")));

  // Stars in a name would tell the password.
  kitchen.write(".kettle/kettle.properties", "PORT=1\nDB_PASSWORD=main\n");
  CHECK_THAT(kitchen.fail_with(7, {"kitchen", "-file=etl/main.kjb"}),
             Contains("main.kjb: entry 'mail'") && !Contains("***"));
}

TEST_CASE("kitchen and pan take Kettle's flags and give its exit codes", "[kitchen]") {
  const Kitchen kitchen;
  const TestDatabase& database = kitchen.database;
  kitchen.job("main", entry("d", "TRANS", "<filename>C:\\etl\\d.ktr</filename>"), "START>d",
              parameter("P", "p") + parameter("MY_PASSWORD", "hidden"));
  kitchen.job("fails", entry("stop", "ABORT", "<message>no way</message>"), "START>stop");
  kitchen.job("slow", sql("nap", "DO SLEEP(20)"), "START>nap");
  const auto linked = [&](const std::string& name, Strings words) {
    fs::remove(kitchen.path(name));
    fs::create_symlink(built_program("dimsmith"), kitchen.path(name));
    words.insert(words.begin(), kitchen.path(name));
    return Process(words, kitchen.environment).wait();
  };

  CHECK(linked("kitchen.sh", {}).exit_code == 9);
  CHECK(linked("pan.sh", {"-version"}).exit_code == 6);
  kitchen.fail_with(8, {"pan", "-file"});
  kitchen.fail_with(1, {"pan", "-file=absent.ktr"});
  kitchen.fail_with(7, {"kitchen", "-file=etl/d.ktr"});
  CHECK_THAT(kitchen.fail_with(7, {"kitchen", "--file=etl/main.kjb"}), Contains("nothing to run"));
  CHECK_THAT(kitchen.fail_with(7, {"kitchen", "-rep=r", "-pass=secret", "-job=j"}),
             Contains("-job, -pass, -rep: Kettle's repositories") && !Contains("secret"));
  const Outcome listed = kitchen.run({"kitchen", "-file=etl/main.kjb", "-listparam", "-param:P=q"});
  CHECK(listed.exit_code == 7);
  CHECK(listed.out == "Parameter: P=q, default=p : \nParameter: MY_PASSWORD=, default=*** : \n");

  const std::string log = "-logfile=" + kitchen.path("run.log").string();
  CHECK_THAT(kitchen.fail_with(1, {"kitchen", "-file", "etl/fails.kjb", log}), Contains("no way"));
  const Strings nightly = {"-initialDir", kitchen.path("etl"), "-file=main.kjb",
                           "-map:C:\\etl=" + kitchen.path("etl").string(), log};
  CHECK(linked("kitchen.sh", nightly).exit_code == 0);
  CHECK_THAT(kitchen.read("run.log"),
             Contains("ERROR: job 'fails' failed") && Contains("1 inserted"));

  // However soon they follow each other, each run's change is a version.
  for (const std::string value : {"b", "c"}) {
    database.execute({"UPDATE s SET v = '" + value + "'"});
    const Outcome quiet =
        linked("pan.sh", {"-file=" + kitchen.path("etl/d.ktr").string(), "-level:Error"});
    CHECK(quiet.exit_code == 0);
    CHECK(quiet.out + quiet.err == "");
  }
  CHECK(database.lines("SELECT v FROM d WHERE id = 1 ORDER BY version") == Strings{"a", "b", "c"});
  CHECK(database.value(
            "SELECT ROUND(TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), MAX(since)) / 60) FROM d") == "9");

  const auto slow = kitchen.start({"kitchen", "-file=etl/slow.kjb"});
  wait_until("the statement runs", [&] {
    return database.value(
               "SELECT COUNT(*) FROM information_schema.processlist "
               "WHERE info = 'DO SLEEP(20)'") == "1";
  });
  kitchen.succeed({"pan", "-file=etl/d.ktr"});
  CHECK(Process({"grep", "-rqF", kitchen.login.password, kitchen.path("tmp")}).wait().exit_code ==
        1);
  slow->signal(SIGTERM);
  CHECK(slow->wait().exit_code == 1);
  CHECK(fs::is_empty(kitchen.path("tmp")));

  // One file must not cut short the history that another keeps, though it may empty a table.
  database.execute({"ALTER TABLE s ADD w INT, ADD at DATETIME DEFAULT '2026-01-01'"});
  const auto dated = [&](const std::string& name, const std::string& field) {
    std::string text =
        replace_all(kitchen.read("etl/d.ktr"), "SELECT id, v", "SELECT id, at, " + field);
    text = replace_all(replace_all(text, "<date>", "<date><name>at</name>"), "${TABLE}", "shared");
    kitchen.write(name, replace_all(replace_all(text, ">v<", ">" + field + "<"), "<name>d<",
                                    "<name>" + field + "<"));
    return kitchen.run({"pan", "-file=" + name});
  };
  CHECK(dated("one.ktr", "v").exit_code == 0);
  const Outcome rival = dated("two.ktr", "w");
  CHECK_THAT(rival.out + rival.err, Contains("keeps the history of column 'v'"));
  const std::string loading = kitchen.read("etl/d.ktr");
  kitchen.write("empty.ktr",
                replace_all(loading.substr(0, loading.find("<step><name>out")), "FROM s",
                            "FROM s WHERE id = 0") +
                    "<step><name>out</name><type>TableOutput</type><connection>db</"
                    "connection><table>s</table><truncate>Y</truncate></step></transformation>");
  kitchen.succeed({"pan", "-file=empty.ktr"});
  CHECK(database.lines("SELECT id FROM s").empty());

  database.execute({"DROP TABLE s"});
  kitchen.write(".kettle/kettle.properties",
                kitchen.read(".kettle/kettle.properties") + "KETTLE_TRANS_PAN_JVM_EXIT_CODE=42\n");
  kitchen.fail_with(42, {"pan", "-file=etl/d.ktr"});
  kitchen.write(".kettle/kettle.properties",
                fmt::format("PORT={}\nDB_PASSWORD=wrong\n", kitchen.login.port));
  kitchen.fail_with(3, {"pan", "-file=etl/d.ktr"});
}

}  // namespace
}  // namespace dimsmith::test
