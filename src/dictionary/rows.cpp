#include "dictionary/rows.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/declared_types.h"
#include "dictionary/column_types.h"
#include "engine/conform.h"
#include "engine/sql.h"
#include "project/computed_columns.h"

namespace dimsmith {
namespace {

using Versions = Dictionary::Versions;

enum Technical { kTk, kVersion, kStart, kEnd, kTechnicalCount };

/// A column of the dictionary, and its SQL over the transform's rows.
struct Shaped {
  std::string name;
  std::string value;
};

class Shaper {
 public:
  Shaper(Engine& engine, const Dictionary& dictionary, std::string select, const Schema& given)
      : engine_(engine), dictionary_(dictionary), from_(std::move(select)), given_(given) {}

  DictionaryRows shape(const Strings& natural_key) {
    if (dictionary_.rows == Versions::Latest) keep_last_versions(natural_key);
    if (!dictionary_.where.empty()) filter();
    add_key(natural_key);
    add_range();
    add_attributes();
    select_columns();
    if (lists_its_columns(dictionary_)) print_decimals();
    state_types();
    if (natural_key.empty() || !dictionary_.range.empty()) require_one_row_per_key();
    return rows_;
  }

 private:
  const Column& column(const std::string& name, const std::string& origin) const {
    if (const Column* found = find_named(given_, name)) return *found;
    fail_usage("{}: the rows have no column '{}'{}", origin, name,
               did_you_mean(name, names_of(given_)));
  }

  void add(const std::string& name) { columns_.push_back({name, sql::name(name)}); }

  /// Throws at the user's line, before the SQL is buried in ours.
  void try_out(const std::string& select, const SqlText& text) const {
    try {
      engine_.describe(select);
    } catch (const Error& error) {
      fail_usage("{}: {}", text.origin, error.what());
    }
  }

  /// An expression's SQL, or the column in which the database has worked it out.
  std::string value_of(const AttributeRule& rule) const {
    std::string computed =
        computed_column(static_cast<size_t>(&rule - dictionary_.attributes.data()));
    if (find_named(given_, computed) != nullptr) return computed;
    std::string value = sql::subquery(rule.expression.render(sql::text));
    try_out(fmt::format("SELECT {} FROM {}", value, sql::subquery(from_)), rule.expression);
    return value;
  }

  /// Whether the rule only says how a column of the stated key is read.
  bool shapes_key(const AttributeRule& rule) const {
    const auto is_it = [&](const std::string& name) {
      return equals_ignoring_case(name, rule.name);
    };
    return std::ranges::any_of(dictionary_.key, is_it) && rule.default_value.empty() &&
           !rule.hierarchical && !rule.injective;
  }

  void keep_last_versions(const Strings& key) {
    from_ = fmt::format("SELECT * FROM {} ORDER BY {} DESC NULLS LAST, {} DESC LIMIT 1 BY {}",
                        sql::subquery(from_), sql::name(given_[kStart].name),
                        sql::name(given_[kVersion].name), sql::names(key));
  }

  void filter() {
    from_ = fmt::format("SELECT * FROM {} WHERE {}", sql::subquery(from_),
                        sql::subquery(dictionary_.where.render(sql::text)));
    try_out(from_, dictionary_.where);
  }

  void add_key(const Strings& natural_key) {
    rows_.key = dictionary_.rows == Versions::All ? Strings{given_[kTk].name} : natural_key;
    for (const std::string& name : rows_.key) add(name);
    for (const std::string& name : dictionary_.key) {
      const AttributeRule* rule = find_named(dictionary_.attributes, name);
      if (rule != nullptr && !rule->expression.empty()) {
        columns_.push_back({rule->name, value_of(*rule)});
      } else {
        add(column(name, dictionary_.origin).name);
      }
      rows_.key.push_back(columns_.back().name);
    }
  }

  void add_range() {
    const bool history = dictionary_.rows == Versions::History;
    if (!history && dictionary_.range.empty()) return;
    const Column& start =
        history ? given_[kStart] : column(dictionary_.range[0], dictionary_.origin);
    const Column& end = history ? given_[kEnd] : column(dictionary_.range[1], dictionary_.origin);
    if (has(rows_.key, start.name) || has(rows_.key, end.name) || start.name == end.name) {
      fail_usage("{}: 'range' takes two columns that are not in the key", dictionary_.origin);
    }
    const RangeSql range = history ? range_of_versions(start, end)
                                   : range_of_columns(start, end, dictionary_.range_end_inclusive);
    rows_.range = {start.name, end.name, range.unit};
    columns_.push_back({start.name, range.first});
    columns_.push_back({end.name, range.last});
  }

  void add_attributes() {
    const std::vector<Shaped> fixed = columns_;
    const auto refuse_fixed = [&](const std::string& name, const std::string& origin) {
      if (find_named(fixed, name) == nullptr) return;
      fail_usage("{}: '{}' is in the key or the range, not an attribute", origin, name);
    };
    Strings left_out = names_of(fixed);
    const bool only_stated = lists_its_columns(dictionary_);
    for (size_t i = 0; i < dictionary_.attributes.size(); ++i)
      left_out.push_back(computed_column(i));
    for (const std::string& name : only_stated ? names_of(given_) : dictionary_.exclude) {
      if (!only_stated) refuse_fixed(name, dictionary_.origin);
      left_out.push_back(column(name, dictionary_.origin).name);
    }
    for (size_t i = dictionary_.rows == Versions::Latest ? kTechnicalCount : 0; i < given_.size();
         ++i) {
      if (!has(left_out, given_[i].name)) add(given_[i].name);
    }
    for (const AttributeRule& rule : dictionary_.attributes) {
      if (shapes_key(rule)) continue;
      refuse_fixed(rule.name, rule.origin);
      if (find_named(columns_, rule.name) == nullptr) {
        add(rule.expression.empty() ? column(rule.name, rule.origin).name : rule.name);
      }
      if (only_stated) columns_.back().name = rule.name;
      if (!rule.expression.empty()) find_named(columns_, rule.name)->value = value_of(rule);
    }
  }

  void select_columns() {
    rows_.select = select_as(spell_each(columns_, std::mem_fn(&Shaped::value)), names_of(columns_),
                             sql::subquery(from_));
    rows_.schema = engine_.describe(rows_.select);
  }

  /// A decimal keeps its last zeros in a text, as it does when its database prints it.
  void print_decimals() {
    const Schema before = rows_.schema;
    for (const AttributeRule& rule : dictionary_.attributes) {
      const Type& type = find_named(before, rule.name)->type;
      if (type.kind != Kind::Decimal || !has({"String", "Nullable(String)"}, rule.type)) continue;
      std::string& value = find_named(columns_, rule.name)->value;
      value = as_dictionary_type(value, type, Type::text().with_nullable(type.nullable), "");
      select_columns();
    }
  }

  void state_types() {
    Schema wanted = rows_.schema;
    for (const AttributeRule& rule : dictionary_.attributes) {
      Column& column = *find_named(wanted, rule.name);
      if (rule.hierarchical) column.type = Type::integer(64, false);
      if (!rule.type.empty()) {
        // A NULL in the key must stay to be refused.
        const bool keeps_null = shapes_key(rule) && column.type.nullable;
        column.type = declared_types(engine_, {{rule.name, rule.type, rule.origin}}).front().type;
        column.type.nullable |= keeps_null;
      }
      if (!rule.default_value.empty()) check_default(engine_, rule, column.type);
      rows_.traits[column.name] = {.default_value = rule.default_value,
                                   .hierarchical = rule.hierarchical,
                                   .injective = rule.injective};
    }
    if (wanted == rows_.schema) return;

    Schema with_nulls = wanted;
    Strings values;
    for (size_t i = 0; i < wanted.size(); ++i) {
      Type& type = with_nulls[i].type;
      type.nullable |= rows_.schema[i].type.nullable && type.kind != Kind::Nested;
      const auto traits = rows_.traits.find(wanted[i].name);
      values.push_back(
          as_dictionary_type(sql::name(wanted[i].name), type, wanted[i].type,
                             traits == rows_.traits.end() ? "" : traits->second.default_value));
    }
    const std::string typed =
        conformed(engine_, rows_.select, rows_.schema, with_nulls, Nulls::BecomeDefaults);
    rows_.select = select_as(values, names_of(wanted), sql::subquery(typed));
    rows_.schema = wanted;
  }

  void require_one_row_per_key() const {
    const std::string has_null = sql::any_of(spell_each(
        rows_.key, [](const std::string& name) { return sql::name(name) + " IS NULL"; }));
    const std::vector<TextRow> bad = engine_.texts(fmt::format(
        "SELECT toString(tuple({0})) FROM {1} GROUP BY {0} HAVING {2} OR {3} ORDER BY {0} LIMIT 5",
        sql::names(rows_.key), sql::subquery(rows_.select),
        rows_.range ? ranges_overlap(*rows_.range) : "count() > 1", has_null));
    if (bad.empty()) return;
    fail("the key ({}) {} or NULL: {}", join(rows_.key),
         rows_.range ? "is in ranges that overlap," : "is repeated",
         join(spell_each(bad, [](const TextRow& row) { return row.at(0).value_or(""); })));
  }

  Engine& engine_;
  const Dictionary& dictionary_;
  std::string from_;
  const Schema& given_;
  std::vector<Shaped> columns_;
  DictionaryRows rows_;
};

}  // namespace

const Column* DictionaryRows::integer_key() const {
  return key.size() == 1 && schema.front().type.kind == Kind::Integer ? schema.data() : nullptr;
}

DictionaryRows shape_rows(Engine& engine, const Dictionary& dictionary, const std::string& select,
                          const Schema& schema, const Strings& natural_key) {
  return Shaper(engine, dictionary, select, schema).shape(natural_key);
}

}  // namespace dimsmith
