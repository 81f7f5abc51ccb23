#include <algorithm>

#include "base/error.h"
#include "convert/datax/database.h"
#include "convert/foreign_sql.h"

namespace dimsmith::datax {
namespace {

/// In lower case, without quotes, white space and semicolons.
std::string squeezed(std::string_view sql) {
  std::string text = to_lower(sql);
  std::erase_if(text, [](char c) { return contains("`\" \t\r\n;", {&c, 1}); });
  return text;
}

bool empties(const std::string& statement, const TableName& table, const std::string& database) {
  const std::string text = squeezed(statement);
  for (const std::string& name :
       {squeezed(table.sql), squeezed(table.name), squeezed(database + "." + table.name)}) {
    for (const char* form :
         {"truncate{}", "truncatetable{}", "truncatetableifexists{}", "deletefrom{}",
          "deletefrom{}where1=1", "deletefrom{}where1", "deletefrom{}wheretrue",
          "altertable{}deletewhere1=1", "altertable{}deletewhere1"}) {
      if (text == fmt::format(fmt::runtime(form), name)) return true;
    }
  }
  return false;
}

Strings statements_of(const Job& job, const Field& field, const TableName& table,
                      const std::string& scheme) {
  Strings statements;
  for (const std::string& text : field.texts()) {
    for (const std::string& statement : split_outside_brackets(
             text.starts_with('$') ? portable_sql(job, text, scheme) : text, ';')) {
      if (!statement.empty()) statements.push_back(replace_all(statement, "@table", table.sql));
    }
  }
  return statements;
}

/// One that chooses rows must read the clock that the source reads.
std::string portable_statement(const Job& job, const Endpoint& endpoint, const std::string& given) {
  std::string sql = portable_sql(job, given, endpoint.login.scheme);
  if (find_word(without_quoted_text(sql), "where") == std::string::npos) return sql;
  return endpoint.on_its_clock(job, "", sql);
}

bool mentions(const std::string& statement, const std::string& name) {
  return find_word(statement, name) != std::string::npos;
}

/// Takes out the statement that empties the table, unless a later one may put rows into it.
bool take_emptying(Strings& statements, const TableName& table, const std::string& database) {
  for (size_t i = statements.size(); i-- > 0;) {
    if (empties(statements[i], table, database)) {
      statements.erase(statements.begin() + static_cast<ptrdiff_t>(i));
      return true;
    }
    if (mentions(statements[i], table.name)) break;
  }
  return false;
}

bool is_upsert(const Field& mode, const std::string& scheme) {
  const std::string word = squeezed(mode.raw());
  if (has({"", "insert", "insertinto"}, word)) return false;
  const bool replaces =
      has({"replace", "replaceinto", "onduplicatekeyupdate"}, word) || word.starts_with("update");
  if (replaces && (scheme == "mysql" || scheme == "sqlite")) return true;
  fail("the writeMode {} is not supported on {}", show_value(mode.raw()), scheme);
}

std::string error_limit(const Job& job) {
  const Field limit = job.setting["errorLimit"];
  if (const std::string rows = Job::number(limit["record"]); !rows.empty())
    return rows == "0" ? "" : rows;
  if (limit["percentage"].is_blank()) {
    job.note(
        "it has no errorLimit, so any number of rows that do not fit go to rejects/; take out "
        "max-errors to allow none");
    return "100%";
  }
  const double share = parse_number<double>(trim(limit["percentage"].raw())).value_or(-1);
  if (!(share >= 0 && share <= 1)) fail("'{}' must be from 0 to 1", limit["percentage"].path());
  return share == 0 ? "" : fmt::format("{:.10g}%", share * 100);
}

/// A table's name is one word to us, so the connection must lead to where it is.
void enter_space(Endpoint& endpoint, const TableName& table, const Strings& statements) {
  Login& login = endpoint.login;
  const bool is_schema = login.scheme == "postgresql";
  std::string& space = is_schema ? login.options["currentschema"] : login.database;
  if (table.space.empty() || table.space == space ||
      (is_schema && space.empty() && table.space == "public"))
    return;
  if (!endpoint.datasource.empty() && !is_schema) return;
  const auto is_qualified = [&](const std::string& statement) {
    return mentions(statement, table.space);
  };
  if (!std::ranges::all_of(statements, is_qualified)) {
    fail("the table {} is not where the URL leads, and 'preSql' or 'postSql' may name tables there",
         show_value(table.sql));
  }
  space = table.space;
}

void check_options(const Job& job) {
  const Field& parameter = job.writer.parameter;
  parameter.ignore({"batchByteSize"});
  if (!has({"", "writeNull"}, parameter["nullMode"].raw()))
    fail("a 'nullMode' other than writeNull is not supported");
  if (!has({"", "singleInsert", "exit"}, parameter["strategyOnError"].raw()))
    fail("a 'strategyOnError' other than singleInsert and exit is not supported");
  for (const std::string& statement : parameter["session"].texts()) {
    if (!mentions(statement, "sql_mode") && !squeezed(statement).starts_with("setnamesutf8"))
      fail("the writer's 'session' is not supported, except for sql_mode");
    job.note(
        "its 'session' is left out: rows are written in UTF-8 and in strict mode, so a value is "
        "rejected and never cut");
  }
}

}  // namespace

Strings columns_of_table(const Job& job) {
  const std::string list = join(job.writer.parameter["column"].texts());
  if (list.empty()) fail("the writer has no 'column'");
  if (list == "*") return {};
  const std::string scheme = endpoints_of(job, job.writer).front().login.scheme;
  return spell_each(split_outside_brackets(portable_sql(job, list, scheme), ','),
                    [&](const std::string& column) {
                      std::string name = identifier_in(column, scheme);
                      if (name.empty())
                        fail("the writer's column {} is no name", show_value(column));
                      return name;
                    });
}

void write_table(Job& job) {
  const Field& parameter = job.writer.parameter;
  std::vector<Endpoint> endpoints = endpoints_of(job, job.writer);
  Endpoint& endpoint = endpoints.front();
  if (endpoints.size() > 1 || endpoint.tables.size() > 1)
    fail("a writer with several tables is not supported");
  if (endpoint.tables.empty() || endpoint.tables[0].name.empty())
    fail("the writer's 'table' must be a table's name");
  const TableName& table = endpoint.tables[0];
  const std::string& scheme = endpoint.login.scheme;
  job.attempt([&] { check_options(job); });
  parameter.ignore({"session", "strategyOnError"});

  Strings before = statements_of(job, parameter["preSql"], table, scheme);
  const Strings after = statements_of(job, parameter["postSql"], table, scheme);
  const bool replaces = take_emptying(before, table, endpoint.login.database);
  Strings all = before;
  all.insert(all.end(), after.begin(), after.end());
  enter_space(endpoint, table, all);
  if (!endpoint.datasource.empty() && !table.space.empty() && scheme != "postgresql") {
    job.note(
        fmt::format("the URL of its target must name the database {}", show_value(table.space)));
  }

  Tag target{.name = "table",
             .attributes = {{"connection", endpoint.connect(job)},
                            {"name", table.name},
                            {"mode", replaces ? "replace" : "append"}}};
  job.attempt([&] {
    if (is_upsert(parameter["writeMode"], scheme) && !replaces)
      target.set("mode", "upsert").set("key", "*");
  });
  if (parameter["column"].texts() == Strings{"*"}) target.set("match", "position");
  target.set("values", "convert");
  const std::string batch = Job::number(parameter["batchSize"]);
  if (scheme.starts_with("clickhouse")) target.set("nulls", "default").set("batch-rows", batch);
  if (parameter["strategyOnError"].raw() != "exit")
    job.attempt([&] { target.set("max-errors", error_limit(job)); });
  for (const auto& [name, statements] : {std::pair{"before", before}, std::pair{"after", after}}) {
    for (const std::string& statement : statements) {
      job.attempt([&, element = name] {
        target.children.push_back(
            {.name = element, .text = portable_statement(job, endpoint, statement)});
      });
    }
  }
  job.transform.children.push_back(target);
}

}  // namespace dimsmith::datax
