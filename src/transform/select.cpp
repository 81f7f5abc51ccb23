#include "transform/select.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/log.h"
#include "data/batch_builder.h"
#include "engine/sql.h"
#include "transform/row_sql.h"

namespace dimsmith {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// No date wraps around, no column holds values of several types, and NULL spreads as in MySQL.
const std::map<std::string, std::string> kSettings = {
    {"date_time_overflow_behavior", "throw"},
    {"enable_extended_results_for_datetime_functions", "1"},
    {"use_variant_as_common_type", "0"},
    {"cast_keep_nullable", "1"},
    {"least_greatest_legacy_null_behavior", "1"},
    {"union_default_mode", "DISTINCT"}};

std::string_view hint_for(std::string_view error) {
  if (contains(error, "out of bounds of type Date")) {
    return "; Date and DateTime begin in 1970, so use toDate32(x) or toDateTime64(x, 0)";
  }
  return contains(error, "no supertype") ? "; cast the values to one type" : "";
}

/// A `*` that is neither a multiplication nor that of count(*).
bool has_wildcard(std::string_view sql) {
  for (size_t at = 0; (at = sql.find('*', at)) != kNowhere; ++at) {
    const std::string_view rest = trim(sql.substr(at + 1));
    if (to_lower(trim(sql.substr(0, at))).ends_with("count(")) continue;
    const bool operand_follows =
        !rest.empty() && (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '(');
    if (!operand_follows) return true;
    for (const std::string_view word : {"from", "except", "apply", "replace", "like", "ilike"}) {
      if (find_word(rest.substr(0, word.size() + 1), word) == 0) return true;
    }
  }
  return false;
}

bool is_added_to_topic(const Transform& transform, const std::string& column) {
  return std::ranges::any_of(transform.sources, [&](const Source& source) {
    return source.is_topic() && has(source.topic.added_columns(), column);
  });
}

std::string select_text(const Transform& transform) {
  if (!transform.select.empty()) return transform.select.render(sql::text);
  return "SELECT * FROM " + sql::name(transform.sources.at(0).name);
}

}  // namespace

bool may_use_column(const Transform& transform, const std::string& column) {
  std::string sql = select_text(transform);
  for (const Check& check : transform.checks) sql += "\n" + check.select.render(sql::text);
  const bool may_be_escaped = column.find_first_of("`\"\\") != kNowhere;
  if (may_be_escaped || find_word(sql, column) != kNowhere || has_wildcard(sql)) return true;
  const std::string lower = to_lower(sql);
  return find_word(sql, "columns") != kNowhere || find_word(sql, "natural") != kNowhere ||
         std::any_of(transform.sources.begin(), transform.sources.end(), [&](const Source& source) {
           return contains(lower, " in " + to_lower(source.name));
         });
}

Select::Select(const Engine& engine, const Transform& transform,
               std::map<std::string, Schema> sources, std::function<Inputs()> inputs)
    : session_(engine.new_session()),
      transform_(transform),
      sql_(select_text(transform)),
      origin_(transform.select.empty() ? transform.origin : transform.select.origin),
      sources_(std::move(sources)),
      inputs_(std::async(std::launch::deferred, std::move(inputs))) {
  session_->set(kSettings);
  explaining_failures([&] {
    try {
      analyse();
    } catch (const Error&) {
      if (!respell_columns()) throw;
      analyse();
    }
  });
}

void Select::explaining_failures(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}{}", origin_, error.what(), hint_for(error.what())),
                error.cause());
  }
}

void Select::analyse() {
  for (const auto& [name, columns] : sources_) {
    if (columns.empty())
      fail(
          "source '{}' is an empty file, so it has no rows and no columns; declare them with "
          "<column>",
          name);
    session_->define(name,
                     fmt::format("SELECT * FROM null({})", sql::text(sql::structure(columns))));
  }
  schema_ = session_->describe(sql_);
  tracing_ = trace_columns(session_->query_tree(sql_), sources_);
  if (tracing_.columns.size() != schema_.size()) tracing_.columns.assign(schema_.size(), {});
  Strings names;
  Strings distinct;
  for (size_t i = 0; i < schema_.size(); ++i) {
    auto& [name, type] = schema_[i];
    const auto& [source_type, column_name, binary, carrier] = tracing_.columns[i];
    if (source_type && source_type->name == type.name)
      type = source_type->with_nullable(type.nullable);
    type.binary = type.binary || (binary && type.kind == Kind::String);
    // The engine qualifies a name that two tables have. A user's own "a.b" stands in quotes.
    const bool is_alias = contains(sql_, sql::name(name)) || contains(sql_, enclose(name, '"'));
    if (!column_name.empty() && name.ends_with("." + column_name) && !is_alias) name = column_name;
    const bool is_repeated = has(names, name);
    if (is_repeated && !is_added_to_topic(transform_, column_name))
      fail_usage("the SELECT has two columns named '{}'; give one an alias", name);
    if (!is_repeated) distinct.push_back(fmt::format("{} AS {}", raw_column(i), sql::name(name)));
    names.push_back(name);
  }
  if (distinct.size() == names.size()) return;
  // `*` gives a topic's added columns that the SELECT names, and `SELECT *, _offset` means one.
  for (size_t i = 0; i < names.size(); ++i) names[i] = raw_column(i);
  sql_ = fmt::format("SELECT {} FROM ({})", join(distinct), sql::renamed(sql_, names));
  analyse();
}

/// Column names ignore letter case in most databases, and a file's header may change it overnight.
bool Select::respell_columns() {
  bool any = false;
  for (auto& [source, columns] : sources_) {
    for (Column& column : columns) {
      std::string spelling;
      std::string_view rest = sql_;
      for (size_t at = 0;
           spelling != column.name && (at = find_word(rest, column.name)) != kNowhere;) {
        const std::string_view found = rest.substr(at, column.name.size());
        const bool is_alias = at >= 4 && equals_ignoring_case(rest.substr(at - 4, 4), " as ");
        if (!is_alias && (spelling.empty() || found == column.name)) spelling = found;
        rest.remove_prefix(at + std::max<size_t>(found.size(), 1));
      }
      if (spelling.empty() || has(names_of(columns), spelling)) continue;
      column.name = spelling;
      any = true;
    }
  }
  return any;
}

void Select::define_sources(const std::vector<Digest>& digests) {
  for (const auto& [name, input] : inputs_.get()) {
    Strings spellings;
    Strings raw;
    for (const Column& column : input.schema) {
      spellings.push_back(find_named(sources_.at(name), column.name)->name);
      raw.push_back(raw_column(raw.size()));
    }
    const auto place_of = [&](size_t position) {
      return static_cast<size_t>(
          std::ranges::find(spellings, tracing_.columns[position].column_name) - spellings.begin());
    };
    Strings values = raw;
    for (const auto& [positions, value] : digests) {
      if (tracing_.columns[positions.front()].carrier != name) continue;
      values.at(place_of(positions.front())) =
          value(spell_each(positions, [&](size_t position) { return raw.at(place_of(position)); }));
    }
    const std::string select = values == raw ? input.select
                                             : fmt::format("SELECT {} FROM ({})", join(values),
                                                           sql::renamed(input.select, raw));
    const bool is_as_it_came = values == raw && spellings == names_of(input.schema);
    explaining_failures([&, source = name] {
      session_->define(source, is_as_it_came ? select : sql::renamed(select, spellings));
    });
  }
}

Strings Select::carriers() const {
  return spell_each(tracing_.columns, std::mem_fn(&Lineage::carrier));
}

bool Select::only_carries(const std::string& source, const std::string& column) const {
  return !transform_.mentions(column) ||
         std::ranges::any_of(tracing_.columns, [&](const Lineage& each) {
           return each.carrier == source && equals_ignoring_case(each.column_name, column);
         });
}

Table Select::unstored() const { return {.schema = schema_, .from = sql::subquery(sql_)}; }

Table Select::digested(const std::vector<Digest>& digests, const Query& query,
                       const Schema& its_columns) {
  define_sources(digests);
  return session_->store(query(unstored()), its_columns);
}

Table Select::few(const Query& query) {
  define_sources({});
  // The engine does not know that the left side of each join is now the small one.
  return session_->store(query(unstored()) + " SETTINGS query_plan_join_swap_table = 1", schema_);
}

Table Select::all() {
  define_sources({});
  Table rows;
  explaining_failures([&] { rows = session_->store(sql_, schema_); });
  if (!transform_.checks.empty()) session_->define("result", "SELECT * FROM " + rows.from);
  for (const Check& check : transform_.checks) run_check(check);
  return rows;
}

Table Select::rehearse() {
  Table rows = session_->stage(*stream_of(schema_, {}));
  session_->define("result", "SELECT * FROM " + rows.from);
  for (const Check& check : transform_.checks) {
    with_context(check.origin, [&] { session_->describe(check.select.render(sql::text)); });
  }
  return rows;
}

void Select::run_check(const Check& check) {
  constexpr int kRowsShown = 5;
  const Table found = with_context(
      check.origin, [&] { return session_->materialize(check.select.render(sql::text)); });
  if (found.rows == 0) return;
  std::string message = fmt::format("check '{}' ({}) found {}:", check.name, check.origin,
                                    count_of(found.rows, "row"));
  for (const TextRow& row :
       session_->texts(fmt::format("SELECT * FROM {} LIMIT {}", found.from, kRowsShown))) {
    Strings values;
    for (size_t i = 0; i < row.size(); ++i) {
      values.push_back(fmt::format("{} = {}", found.schema[i].name, show_value_or_null(row[i])));
    }
    message += "\n  " + join(values);
  }
  if (!check.only_warns) fail("{}", message);
  log::warn("transform '{}': {}", transform_.name, message);
}

}  // namespace dimsmith
