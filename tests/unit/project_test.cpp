#include "project/project.h"

#include <catch2/catch.hpp>

#include "base/secrets.h"
#include "support/project_files.h"

namespace dimsmith::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

constexpr const char* kConnections = R"(<project>
  <connection name="my" url="mysql://db/crm"/>
  <connection name="same" url="mysql://other@DB:3306/crm"/>
  <connection name="pg" url="postgresql://db/crm"/>
  <connection name="lite" url="sqlite:warehouse.db"/>
</project>)";
const std::string kSource = R"(<source name="s" file="s.csv"/>)";

Files settings(const std::string& inside) {
  return {{"dimsmith.xml", "<project>" + inside + "</project>"}};
}

Files transform(const std::string& inside, Files more = {}) {
  more.emplace("dimsmith.xml", kConnections);
  more.emplace("transforms/t.xml", "<transform>" + inside + "</transform>");
  return more;
}

Files connection(const std::string& attributes) {
  return settings("<connection name='c' " + attributes + "/>");
}

Files dimension(const std::string& attributes, const std::string& inside = "", Files more = {}) {
  return transform(kSource + "<dimension key='id' " + attributes + ">" + inside + "</dimension>",
                   std::move(more));
}

Files dictionary(const std::string& attributes) {
  return dimension("", "", {{"dictionaries/d.xml", "<dictionary " + attributes + "/>"}});
}

Files select(const std::string& sql) { return transform("<select>" + sql + "</select>"); }

std::string marked(const SqlText& sql) {
  return sql.render([](std::string_view value) { return "[" + std::string(value) + "]"; });
}

TEST_CASE("a text file's options reach the model", "[project]") {
  const Project project = open_project(
      transform("<source name='s' file='s.csv' encoding='latin1' delimiter='tab' skip-rows='2' "
                "decimal=',' date-format='dd.MM.yyyy HH:mm'/>"));
  const TextOptions& options = project.transform("t").sources.at(0).text;
  CHECK(options.encoding + options.delimiter + options.decimal == "latin1\t,");
  CHECK((options.skip_rows == 2 && options.date_order == DateOrder::DayFirst));
}

TEST_CASE("every setting reaches the model", "[project]") {
  Files files = settings(R"(
    <publish to="ch" config-dir="conf"/>
    <connection name="my" url="mysql://e%40l:p%2Fw%20d@[::1]:3307/c%20rm" timezone="Europe/Berlin"
                tls="true" ca-file="ca.pem" timeout="2h" connect-timeout="45"/>
    <serve listen="0.0.0.0:99" url="https://etl/x/" token="t0ken-value" data-dir="/var/d"/>
    <connection name="ch" url="clickhouses://ch" password-file="pw" timeout="5m"/>)");
  files["pw"] = " from file\r\n";
  const Project project = open_project(files);

  CHECK(project.connection_names() == Strings{"my", "ch"});
  const Connection& my = project.connection("my");
  CHECK(Strings{my.scheme, my.user, my.password, my.host, my.database, my.zone.name(), my.origin} ==
        Strings{"mysql", "e@l", "p/w d", "::1", "c rm", "Europe/Berlin", "dimsmith.xml:3"});
  CHECK(std::vector{my.port, my.timeout_seconds, my.connect_timeout_seconds} ==
        std::vector{3307, 7200, 45});
  CHECK((my.tls && my.ca_file == project.folder() / "ca.pem"));
  const Connection& ch = project.connection("ch");
  CHECK(Strings{ch.scheme, ch.password} == Strings{"clickhouse", " from file"});
  CHECK((ch.tls && ch.port == 8443 && ch.timeout_seconds == 300));
  CHECK(project.connection("").database == project.folder() / "warehouse.db");

  const Serve& serve = project.serve();
  CHECK(Strings{serve.host, serve.url, serve.token, serve.data_dir} ==
        Strings{"0.0.0.0", "https://etl/x", "t0ken-value", "/var/d"});
  CHECK(serve.port == 99);
  CHECK(project.publishes().at(0).to == "ch");
  CHECK(project.publishes().at(0).config_dir == project.folder() / "conf");
  CHECK(redact("p/w d, p%2Fw%20d, t0ken-value, from file") == "***, ***, ***,***");
}

TEST_CASE("ports, files and the served URL have defaults", "[project]") {
  const auto of = [](const std::string& attributes) {
    return open_project(connection(attributes), {{"P", "a@b/c:%41#?"}}).connection("c");
  };
  CHECK(of("url='mysql://h'").port == 3306);
  CHECK(of("url='postgresql://h/'").port == 5432);
  CHECK(of("url='clickhouse://h'").port == 8123);
  CHECK(of("url='clickhouse://h' tls='true'").port == 8443);
  CHECK(of("url='sqlite:/a b/c.db'").database == "/a b/c.db");
  CHECK(of("url='sqlite:///a/c.db'").database == "/a/c.db");
  CHECK(of("url='mysql://u:${P}@h'").password == "a@b/c:%41#?");

  const auto url = [](const std::string& attributes) {
    return open_project(settings("<serve " + attributes + "/>")).serve().url;
  };
  CHECK(url("") == "http://127.0.0.1:8470");
  CHECK(url("listen='0.0.0.0:1'") == "http://127.0.0.1:1");
  CHECK(url("listen='[::]:2'") == "http://[::1]:2");
  CHECK(url("listen='etl:80'") == "http://etl:80");
}

TEST_CASE("every part of a transform and a dictionary reaches the model", "[project]") {
  const Project project = open_project(transform(
      R"(
    <dimension connection="my" table="d" key="a, b c" technical-key="k" version="v" start="s"
               end="e" current="c" unknown-row="true" input="changes" effective="at"
               deleted="gone" sequence="n"><column name="x" on-change="overwrite-all" was="y"/>
    </dimension>
    <source name="t" connection="my" table="tab" columns="a,b" where="a &lt; 3"/>
    <select file="q.sql"/>
    <source name="q" connection="pg" query="SELECT 1 -- one
, 2;"/>
    <source name="f" file="F.JSONL" timezone="+02:00"><column name="a" type="UInt8"/></source>)",
      {{"q.sql", "SELECT a < b;\n"},
       {"transforms/a.xml",
        "<transform name='u'>" + kSource + "<dimension key='id' max-deletes='2.5%'/></transform>"},
       {"transforms/v.xml", "<transform><source name='s' file='s' format='tsv'/></transform>"},
       {"dictionaries/d.xml", "<dictionary from='v' key='a,b' layout='hashed' lifetime='5-9'/>"}}));

  CHECK(project.transform_names() == Strings{"u", "t", "v"});
  const Transform& t = project.transform("t");
  CHECK(Strings{marked(t.select), t.select.origin} == Strings{"SELECT a < b", "q.sql:1"});
  const Source& table = t.sources.at(0);
  CHECK(Strings{table.connection, table.table, join(table.columns), marked(table.where),
                table.origin} == Strings{"my", "tab", "a, b", "a < 3", "transforms/t.xml:6"});
  CHECK(marked(t.sources.at(1).query) == "SELECT 1 -- one\n, 2");
  const Source& file = t.sources.at(2);
  CHECK(Strings{file.file, file.format, file.zone.name(), file.declared.at(0).type} ==
        Strings{project.folder() / "F.JSONL", "jsonl", "+02:00", "UInt8"});

  const Dimension& d = t.dimension.value();
  CHECK(Strings{d.connection, d.table, join(d.key, "|"), d.technical_key, d.version, d.start, d.end,
                d.current, d.effective, d.deleted, d.sequence, d.columns.at(0).was} ==
        Strings{"my", "d", "a|b c", "k", "v", "s", "e", "c", "at", "gone", "n", "y"});
  CHECK((d.unknown_row && d.input == Dimension::Input::Changes));
  CHECK(d.columns.at(0).on_change == OnChange::OverwriteAll);
  const Dimension& plain = project.transform("u").dimension.value();
  CHECK((plain.table == "u" && plain.connection.empty() && plain.max_deletes_percent == 2.5));
  CHECK_FALSE(open_project(dimension("deletes='keep'")).transform("t").dimension->close_missing);

  const Dictionary& found = project.dictionary("d");
  CHECK(Strings{found.from, join(found.key), found.layout} == Strings{"v", "a, b", "hashed"});
  CHECK((found.lifetime_min == 5 && found.lifetime_max == 9));
  CHECK_THROWS_WITH(project.dictionary("e"),
                    "the project has no dictionary 'e'; did you mean 'd'?");
}

TEST_CASE("an error shows its line and a caret", "[project]") {
  CHECK(problem_with(transform("\n\t<source name=\"é\" flie=\"s.csv\"/>\n")) ==
        "transforms/t.xml:2: <source> has no attribute 'flie'; did you mean 'file'?\n"
        "  <source name=\"é\" flie=\"s.csv\"/>\n"
        "                   ^");
  CHECK(problem_with(select("SELECT 1\nWHERE a < 2\n")) ==
        "transforms/t.xml:2: write < as &lt;, or put SQL that holds < or & inside "
        "<![CDATA[ ... ]]>\n"
        "  WHERE a < 2\n"
        "          ^");
  CHECK(problem_with(
            settings("\n<connection url='mysql://u:pw@h' password='long one' nam='c'/>\n")) ==
        "dimsmith.xml:2: <connection> has no attribute 'nam'; did you mean 'name'?\n"
        "  <connection url='mysql://u:***@h' password='***' nam='c'/>\n"
        "                                                   ^");
}

TEST_CASE("each mistake is named", "[project]") {
  const std::string other = "transforms/u.xml";
  const auto loads = [](const std::string& attributes) {
    return "<transform>" + kSource + "<dimension key='id' " + attributes + "/></transform>";
  };
  const std::string ch = "<connection name='c' url='clickhouse://h'/>";
  const std::vector<std::pair<Files, std::string>> cases = {
      {{{"dimsmith.xml", ""}}, "has no <project>"},
      {{{"dimsmith.xml", "<project>"}}, "malformed XML"},
      {{{"dimsmith.xml", "<project/><project/>"}}, "one <project> and nothing else"},
      {{{"dimsmith.xml", "<transform/>"}}, "one <project> and nothing else"},
      {{{"dimsmith.xml", "<project/>x"}}, "stray text outside <project>"},
      {{{"dimsmith.xml", "<project/>\n\xE9"}}, "dimsmith.xml:2: this is not UTF-8"},
      {{{"dimsmith.xml", std::string("<project/>\0<", 12)}}, "not UTF-8"},
      {settings(std::string(1 << 20, ' ')), "limit of 1 MiB"},
      {settings(replace_all(std::string(100'000, 'x'), "x", "<a>") +
                replace_all(std::string(100'000, 'x'), "x", "</a>")),
       "has no element 'a'"},
      {settings("text"), "stray text in <project>"},
      {settings("<conection/>"), "did you mean 'connection'?"},
      {settings("<serve/><serve/>"), "takes only one <serve>"},
      {settings("<serve url='a' url='b'/>"), "'url' is given twice"},
      {settings("<serve listen='8470'/>"), "HOST:PORT"},
      {settings("<serve listen='h:70000'/>"), "HOST:PORT"},
      {settings("<serve url='h:1'/>"), "must start with http"},
      {settings("<serve tls-key='k.pem'/>"), "go together"},
      {settings("<serve token='a b'/>"), "printable ASCII"},
      {settings(ch + ch), "connection 'c' is already defined at dimsmith.xml:1"},
      {settings(ch + "<publish to='d'/>"), "no connection 'd'; did you mean 'c'?"},
      {settings(ch + "<publish to='c'/><publish to='c'/>"), "already publishes"},
      {settings("<connection name='c' url='mysql://h'/><publish to='c'/>"), "name a ClickHouse"},
      {connection(""), "<connection> needs 'url'"},
      {connection("url='postgres://h'"), "did you mean 'postgresql'?"},
      {connection("url='mysql://h/d?ssl=1'"), "bad URL"},
      {connection("url='mysql://h:0'"), "bad URL"},
      {connection("url='mysql://u:1/2@h'"), "bad URL"},
      {connection("url='mysql://u:a@b@h'"), "bad URL"},
      {connection("url='sqlite:'"), "names no file"},
      {connection("url='sqlite:a' tls='true'"), "does not apply to SQLite"},
      {connection("url='mysql://h' ca-file='a'"), "needs tls"},
      {connection("url='clickhouses://h' tls='false'"), "cannot be false"},
      {connection("url='mysql://u:p@h' password='p'"), "a password in the URL"},
      {connection("url='mysql://h' password='p' password-file='f'"), "cannot go with 'password'"},
      {connection("url='mysql://h' timeout='5w'"), "such as 30s or 5m"},
      {connection("url='mysql://h' timeout='999999999h'"), "such as 30s or 5m"},
      {connection("url='mysql://h' timezone='Mars'"), "unknown time zone"},
      {connection("url='${A B}'"), "write ${NAME}"},
      {connection("url='${A:-${B}}'"), "cannot hold a variable"},
      {connection("url='${DIMSMITH_UNSET}' tls='yes'"), "'tls' cannot be 'yes'"},
      {transform(""), "needs a <select>"},
      {transform(kSource + kSource), "source 's' is already defined"},
      {transform("<source name='s'/>"),
       "needs 'table', 'query', 'file', 'url', 'topic' or 'transform'"},
      {transform("<source name='s' table='t'/>"), "needs 'connection'"},
      {transform("<source name='s' table='t' connection='mi'/>"), "did you mean 'my'?"},
      {transform("<source name='s' table='t' file='a.csv'/>"), "cannot go with 'file'"},
      {transform("<source name='s' query='q' where='w'/>"), "cannot go with 'query'"},
      {transform("<source name='s' file='s.json' delimiter=';'/>"), "only to a CSV or TSV"},
      {transform("<source name='s' file='s.csv' date-format='YYYY-DD-MM'/>"), "is like DD/MM"},
      {transform("<source name='s' table='t' timezone='UTC'/>"), "only to a file"},
      {transform("<source name='s' file='a.txt'/>"), "set 'format'"},
      {transform("<source name='s' table=' '/>"), "'table' is empty"},
      {transform("<source name='s' where='a < 1'/>"), "write < as &lt;"},
      {transform("<select file='q.sql'/>"), "q.sql: cannot read the file"},
      {transform("<select file='q.sql'>SELECT 1</select>"), "cannot go with SQL"},
      {select("SELECT a & b"), "CDATA"},
      {select("SELECT a <b AND c> d"), "CDATA"},
      {select("SELECT '&#0;'"), "CDATA"},
      {select(" -- nothing\n;"), "the SQL is empty"},
      {select("SELECT 1; SELECT 2"), "only one statement"},
      {select("SELECT \"${V}\""), "bare or in single quotes"},
      {select("SELECT ‘${V}’"), "bare or in single quotes"},
      {select("SELECT $x$ ${V} $x$"), "bare or in single quotes"},
      {select("SELECT * FROM t_${V}"), "a whole value"},
      {select("SELECT ${V}${V}"), "a whole value"},
      {select("SELECT x'${V}'"), "a whole value"},
      {select("SELECT '\\${V:-}'"), "backslash"},
      {select("SELECT '${V:-}"), "not closed"},
      {dimension("input='change'"), "did you mean 'changes'?"},
      {dimension("deleted='d'"), "'deleted' needs input=\"changes\""},
      {dimension("sequence='s'"), "'sequence' needs input=\"changes\""},
      {dimension("input='changes'"), "add 'effective'"},
      {dimension("input='changes' effective='t' deletes='keep'"), "'deletes' cannot go with"},
      {dimension("deletes='keep' max-deletes='5%'"), "'max-deletes' cannot go with"},
      {dimension("max-deletes='50'"), "from 0% to 100%"},
      {dimension("max-deletes='nan%'"), "from 0% to 100%"},
      {dimension("start='TIME_END'"), "'start' and 'end' cannot both be"},
      {dimension("technical-key='id'"), "'technical-key' and 'key' cannot both be"},
      {dimension("effective='id'"), "'effective' and 'key' cannot both be"},
      {dimension("", "<column name='id' on-change='ignore'/>"), "the dimension's 'key'"},
      {dimension("", "<column name='a'/><column name='A'/>"), "already defined"},
      {dimension("", "<column name='a' was='c'/><column name='b' was='c'/>"), "already renames"},
      {transform(kSource + "<dimension key='a,,b'/>"), "empty name"},
      {transform(kSource + "<dimension key='a,a'/>"), "lists 'a' twice"},
      {dimension("", "", {{other, loads("connection='lite' table='T'")}}), "already loaded at"},
      {dimension("connection='my'", "", {{other, loads("connection='same' table='t'")}}),
       "already loaded at transforms/t.xml:1"},
      {transform(kSource, {{other, "<transform name='T'>" + kSource + "</transform>"}}),
       "transform 't' is already defined"},
      {transform(kSource, {{"transforms/a b.xml", loads("")}}), "rename the file"},
      {transform(kSource, {{"dictionaries/d.xml", "<dictionary from='t'/>"}}), "needs 'key'"},
      {dictionary("from='tt'"), "no transform 'tt'; did you mean 't'?"},
      {dictionary("from='t' name='../x'"), "cannot be a name"},
      {dictionary("from='t' key='id'"), "comes from the dimension"},
      {dictionary("from='t' lifetime='9-5'"), "rising range"},
      {dictionary("from='t' layout='hashd'"), "did you mean 'hashed'?"},
      {dictionary("from='t' layout='a()'"), "is no layout"},
      {dictionary("from='t' rows='history' layout='flat'"), "must be auto, range_hashed"},
      {dictionary("from='t' layout='range_hashed'"), "holds ranges"},
      {dictionary("from='t' range='a'"), "'range' is two columns"},
      {dictionary("from='t' range-end='inclusive'"), "needs 'range'"},
      {dictionary("from='t' file='a.csv'"), "cannot go with 'from'"},
      {dictionary("file='a.csv' key='id' rows='latest'"), "needs versions"},
      {dictionary("from='t' source='direct'"), "can be direct only for"},
      {{{"notes.txt", ""}}, "'dimsmith init'"},
  };
  for (const auto& [files, expected] : cases) CHECK_THAT(problem_with(files), Contains(expected));
  CHECK(problem_with(dimension("connection='my'", "", {{other, loads("table='t'")}})).empty());
}

TEST_CASE("no error shows a secret", "[project]") {
  const std::string line = GENERATE(
      R"(<connection password="XYZ" bad=""/>)", R"(<connection bad="" password = 'a"XYZ'/>)",
      R"(<connection name="auth" password="XYZ" bad=""/>)", R"(<connection pasword="XYZ"/>)",
      R"(<connection name="a:-" Password="}XYZ"/>)", R"(<connection pwd="XYZ"/>)",
      R"(<connection password="a"XYZ"/>)", R"(<connection password="XYZ<XYZ"/>)",
      R"(<connection password="XYZ&XYZ"/>)", R"(<connection password=XYZ/>)",
      R"(<connection password"XYZ"/>)", R"(<connection password="XYZ/>)",
      R"(<connection name="a password="XYZ"/>)", "<connection password=\"a\nXYZ\" bad=\"\"/>",
      R"(<connection name="c" url="mysql://h" password="XYZ${XYZ"/>)",
      R"(<connection><password>XYZ</password></connection>)",
      R"(<connection name="c" url="mysql://u:XYZ@XYZ/XYZ#XYZ@h"/>)",
      R"(<connection name="c" url="mysql://u:XYZ"XYZ@h"/>)",
      R"(<connection name="c" url="u:XYZ@h"/>)", R"(<connection uri="mysql://u:XYZ@h"/>)",
      R"(<connection name="c" url="mysql://h?key=XYZ"/>)", R"(<connection bad="${P:-XYZ}"/>)",
      R"(<connection name="c" url="mysql://u:XYZ"/>)", R"(<connection pas sword="XYZ"/>)",
      R"(<serve token="XYZ XYZ"/>)", R"(<serve url="http://u:XYZ@h"/>)", R"(<bad/><!-- XYZ -->)");
  CAPTURE(line);
  CHECK_THAT(problem_with(settings("\n" + line + "\n")),
             StartsWith("dimsmith.xml:") && Contains("^") && !Contains("XYZ"));
}

TEST_CASE("in SQL a variable stays a value", "[project]") {
  const auto query = [](const std::string& database, const std::string& sql) {
    const Files files = transform("<source name='s' connection='" + database + "' query=\"" +
                                  replace_all(sql, "\"", "&quot;") + "\"/>");
    return marked(open_project(files, {{"V", "a''\\"}, {"E", ""}}).transform("t").sources[0].query);
  };
  CHECK(query("my", "x = ${V} OR x = '${V}'") == "x = [a''\\] OR x = [a''\\]");
  CHECK(query("my", "LIKE '%''${V}-${E:-d}%'") == "LIKE [%'a''\\-d%]");
  CHECK(query("my", "'${E}', '$${V}', \"$${V}\"") == "[], '${V}', \"${V}\"");
  CHECK(query("my", "1 # it's ${X}\n/* ${X}; */ ${E} ; -- end") == "1 # it's ${X}\n/* ${X}; */ []");
  CHECK(query("my", "'\\';', `\\`, 1--${E}") == "'\\';', `\\`, 1--[]");
  CHECK(query("pg", "'\\', 1 # ${E}, E'\\'', $${;}$$ /* /* */ ${X} */") ==
        "'\\', 1 # [], E'\\'', $${;}$$ /* /* */ ${X} */");
  CHECK(query("lite", "[it's], '\\${E}' --${X}") == "[it's], [\\]");

  const Files mixed =
      select("\n SELECT <!-- a --><![CDATA[1 < ${V}]]> <![CDATA[AND]]> 2 &gt; 1;\n");
  CHECK(marked(open_project(mixed, {{"V", "${W}"}}).transform("t").select) ==
        "SELECT 1 < [${W}] AND 2 > 1");
}

TEST_CASE("an unset variable troubles only those who need it", "[project]") {
  Files files = dimension("input='${DIMSMITH_UNSET}' deleted='d'", "",
                          {{"dictionaries/d.xml", "<dictionary from='t'/>"}});
  files["dimsmith.xml"] = R"(<project>
    <connection name="a" url="clickhouse://h" password="${DIMSMITH_UNSET}"/>
    <connection name="b" url="mysql://h" password-file="missing"/>
    <connection name="c" url="mysql://${HOME}" tls="true" ca-file="${PATH}"/>
    <publish to="a"/></project>)";
  const Project project = open_project(files, {{"HOME", "host"}});
  CHECK_THROWS_WITH(project.connection("a"),
                    StartsWith("dimsmith.xml:2: DIMSMITH_UNSET is not set"));
  CHECK_THROWS_WITH(project.connection("b"), StartsWith("dimsmith.xml:3: missing: cannot read"));
  CHECK_THROWS_WITH(project.transform("t"), StartsWith("transforms/t.xml:1: DIMSMITH_UNSET"));
  CHECK(project.connection("c").host == "host");
  CHECK(project.connection("c").ca_file ==
        (project.folder() / std::getenv("PATH")).lexically_normal());
  CHECK(project.dictionary("d").from == "t");
  CHECK(project.publishes().size() == 1);
  CHECK(project.serve().port == 8470);
}

TEST_CASE("files work as editors save them", "[project]") {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("<transform>\r\n<select>'\xE9'\r\n, 2</select></transform>")) {
    utf16 += {c, '\0'};
  }
  const Project project = open_project({
      {"dimsmith.XML",
       "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<!-- a & b -->\r\n<project "
       "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' "
       "xsi:noNamespaceSchemaLocation='project.xsd'><serve listen='h:1'/></project>"},
      {"transforms/Wide.XML", utf16},
      {"transforms/.hidden.xml", "?"},
      {"transforms/#Wide.xml#", "?"},
      {"transforms/Wide.xml~", "?"},
      {"transforms/Wide.xml.bak", "?"},
  });
  CHECK(project.serve().port == 1);
  CHECK(project.transform_names() == Strings{"Wide"});
  const SqlText& sql = project.transform("Wide").select;
  CHECK(Strings{marked(sql), sql.origin} == Strings{"'é'\n, 2", "transforms/Wide.XML:2"});
}

}  // namespace
}  // namespace dimsmith::test
