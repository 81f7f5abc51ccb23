#include "convert/kettle/query.h"

#include <algorithm>

#include "convert/query_clock.h"
#include "data/schema.h"

namespace dimsmith::kettle {
namespace {

using Role = SqlToken::Role;

bool is_blank(const SqlToken& token) {
  return token.role == Role::Space || token.role == Role::Comment;
}

/// A variable stays one inside a string, unless a quote or a backslash could end that string.
std::string with_variables(const std::string& sql, const Link& link, const Scope& scope) {
  std::string done;
  std::string code;
  for (const SqlToken& token : tokens_of(sql, link.scheme)) {
    const bool has_prefix = !code.empty() && is_word_character(code.back());
    const bool is_string = token.role == Role::Literal && token.text.size() > 1 && !has_prefix;
    if (token.role != Role::Comment && !is_string) {
      code += token.text;
      continue;
    }
    done += literally(scope.paste(std::exchange(code, "")));
    if (!is_string) {
      done += token.text;
      continue;
    }
    const std::string kept = scope.keep(token.text);
    const bool is_safe = !contains(kept, "\\") &&
                         std::ranges::count(kept, '\'') == std::ranges::count(token.text, '\'');
    done += is_safe ? kept : literally(scope.paste(token.text));
  }
  return done + literally(scope.paste(code));
}

/// What Spoon saved of the result's columns.
std::vector<Field> cached_fields(const Xml& step) {
  std::vector<Field> fields;
  for (const Xml& meta : step.all("row-meta/value-meta")) {
    const std::string type = meta.text("type");
    fields.push_back({.type = type == "Internet Address" ? ValueType::String : type_named(type),
                      .format = {.is_timestamp = type == "Timestamp"},
                      .name = meta.text("name")});
  }
  return fields;
}

bool is_any_of(const SqlToken& token, const Strings& words) {
  return token.depth == 0 && has(words, to_lower(token.text));
}

/// Words that end an expression, and are no column's name.
const Strings kValueWords = {
    "null",         "true",         "false",   "end",           "current_date", "current_timestamp",
    "current_time", "current_user", "sysdate", "localtimestamp"};

}  // namespace

Query::Query(const Xml& step, const Link& link, const Scope& scope) : link_(link) {
  const std::string sql = step.text("sql");
  tokens_ =
      tokens_of(step.flag("variables_active") ? with_variables(sql, link, scope) : literally(sql),
                link.scheme);
  while (!tokens_.empty() && (is_blank(tokens_.back()) || tokens_.back().is(";")))
    tokens_.pop_back();
  const auto first = std::ranges::find_if_not(tokens_, is_blank);
  if (first == tokens_.end() || !has({"select", "with", "("}, to_lower(first->text)) ||
      std::ranges::any_of(tokens_, [](const SqlToken& token) { return token.is(";"); })) {
    fail("its SQL is not one SELECT");
  }
  tokens_ = with_local_clock(tokens_, {link.scheme, link.zone},
                             "select the time in another Table input step, and take it as a ?");
  const std::vector<Item> items = select_list();
  find_table(items);
  find_fields(items, cached_fields(step));
  // SQL Server allows no other ORDER BY in a subquery.
  if (link.type.starts_with("MSSQL") && is_sorted_without_limit(tokens_)) {
    tokens_.push_back({Role::Other, " OFFSET 0 ROWS"});
  }
}

std::vector<SqlToken> Query::words_of(Item item) const {
  std::vector<SqlToken> words;
  for (size_t at = item.start; at < item.end; ++at) {
    if (!is_blank(tokens_[at])) words.push_back(tokens_[at]);
  }
  return words;
}

std::string Query::text_of(Item item) const {
  std::string text;
  for (size_t at = item.start; at < item.end; ++at) text += tokens_[at].text;
  return std::string(trim(text));
}

std::string Query::text() const { return text_of({0, tokens_.size()}); }

std::vector<Query::Item> Query::select_list() {
  std::vector<Item> items;
  for (; from_ < tokens_.size(); ++from_) {
    const SqlToken& token = tokens_[from_];
    if (items.empty() && !token.is("select")) continue;
    if (is_any_of(token, {"from", "union", "where", "order", "limit", "except", "intersect"}))
      break;
    if (items.empty() || token.is(",")) items.push_back({from_ + 1});
    items.back().end = from_ + 1;
  }
  return items;
}

std::string Query::name_of(const SqlToken& token) const {
  if (token.role == Role::Literal) return token.text.substr(1, token.text.size() - 2);
  return token.role == Role::Word && link_.scheme == "postgresql" ? to_lower(token.text)
                                                                  : token.name();
}

/// Empty if the database chooses it.
std::string Query::name_of(Item item) const {
  std::vector<SqlToken> words = words_of(item);
  if (!words.empty() && is_any_of(words[0], {"distinct", "all"})) words.erase(words.begin());
  if (words.empty()) return "";
  const SqlToken& last = words.back();
  if (words.size() > 2 && words[words.size() - 2].is("as")) return name_of(last);
  const auto cast = std::ranges::find_if(words, [](const SqlToken& word) { return word.is(":"); });
  const auto is_path = [](const SqlToken& word) { return word.is_name() || word.is("."); };
  const bool is_cast_column =
      cast != words.end() && cast != words.begin() && std::all_of(words.begin(), cast, is_path) &&
      (words.end() - cast == 3 || (words.end() - cast > 4 && cast[3].is("(") && last.is(")")));
  if (is_cast_column) return name_of(cast[-1]);
  if (!last.is_name() || is_any_of(last, kValueWords) || cast != words.end()) return "";
  if (words.size() == 1) return name_of(last);
  const SqlToken& before = words[words.size() - 2];
  const bool is_named =
      before.is(".")
          ? std::ranges::all_of(words, is_path)
          : (before.role != Role::Other || before.is(")")) &&
                !is_any_of(before, {"and", "or", "not", "like", "div", "mod", "collate"});
  return is_named ? name_of(last) : "";
}

void Query::find_fields(const std::vector<Item>& items, const std::vector<Field>& cached) {
  const bool has_star = items.empty() || std::ranges::any_of(items, [&](Item item) {
                          return text_of(item).ends_with('*');
                        });
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string stated = name_of(items[i]);
    const bool is_cached = !has_star && cached.size() == items.size();
    const std::string wish = stated.empty() && is_cached ? cached[i].name : stated;
    is_open_ = is_open_ || wish.empty();
    if (wish.empty()) continue;
    // A subquery's columns need names of their own, and those are Kettle's.
    const std::string name = free_name(wish, fields_);
    if (name != stated && table_.empty()) {
      size_t last = items[i].end - 1;
      while (is_blank(tokens_[last])) --last;
      const std::vector<SqlToken> words = words_of(items[i]);
      const bool has_alias =
          !stated.empty() && words.size() > 1 && !words[words.size() - 2].is(".");
      const std::string alias = enclose(name, link_.scheme == "mysql" ? '`' : '"');
      tokens_[last].text = has_alias ? alias : tokens_[last].text + " AS " + alias;
    }
    const Field* known = find_named(cached, name);
    fields_.push_back(known == nullptr ? Field() : *known);
    fields_.back().name = name;
  }
  if (!has_star || cached.empty()) {
    is_open_ = is_open_ || has_star;
    return;
  }
  fields_ = cached;
  is_open_ = false;
  const bool has_twins = std::ranges::any_of(cached, [&](const Field& field) {
    return field.name.ends_with("_1") &&
           find_named(cached, field.name.substr(0, field.name.size() - 2)) != nullptr;
  });
  if (has_twins && table_.empty() && link_.scheme == "postgresql") {
    const Strings names =
        spell_each(cached, [](const Field& field) { return enclose(field.name, '"'); });
    tokens_.insert(tokens_.begin(), {Role::Other, "SELECT * FROM (\n"});
    tokens_.push_back({Role::Other, fmt::format("\n) named ({})", join(names))});
  }
}

void Query::find_table(const std::vector<Item>& items) {
  Strings names;
  for (const Item item : items) {
    const std::vector<SqlToken> words = words_of(item);
    if (words.size() != 1 || (name_of(item).empty() && !words[0].is("*"))) return;
    if (has(names, to_lower(words[0].name()))) return;
    // MySQL and SQLite take a name in double quotes for a string.
    if (words[0].text.starts_with('"') && link_.scheme != "postgresql") return;
    names.push_back(to_lower(words[0].name()));
  }
  const std::vector<SqlToken> rest = words_of({from_, tokens_.size()});
  const bool is_plain =
      !items.empty() && words_of({0, items[0].start}).size() == 1 && link_.scheme != "odbc" &&
      (names.size() == 1 || !has(names, "*")) && rest.size() > 1 && rest[0].is("from") &&
      rest[1].is_name() && (rest.size() == 2 || rest[2].is("where")) &&
      std::none_of(tokens_.begin() + static_cast<ptrdiff_t>(from_), tokens_.end(),
                   [](const SqlToken& token) {
                     return token.role == Role::Comment ||
                            (token.role == Role::Literal &&
                             token.text.find_first_of("\t\n") != std::string::npos) ||
                            is_any_of(token, {"group", "order", "limit", "having", "union",
                                              "except", "intersect", "minus", "for", "fetch",
                                              "offset", "window", "lock"});
                   });
  if (!is_plain) return;
  table_ = name_of(rest[1]);
  for (where_ = from_; where_ < tokens_.size() && !tokens_[where_++].is("where");) {
  }
}

size_t Query::parameter_count() const {
  return static_cast<size_t>(std::ranges::count(tokens_, "?", &SqlToken::text));
}

void Query::bind(const Strings& values) {
  size_t bound = 0;
  for (size_t at = 0; at < tokens_.size(); ++at) {
    if (tokens_[at].text != "?") continue;
    const auto gap = [&](size_t place) {
      return place < tokens_.size() && tokens_[place].role == Role::Word ? " " : "";
    };
    tokens_[at].text = gap(at - 1) + values.at(bound++) + gap(at + 1);
  }
}

Tag Query::source() const {
  constexpr size_t kLongestAttribute = 60;
  Tag source{.name = "source", .attributes = {{"connection", link_.name}}};
  if (!table_.empty())
    return source.set("table", table_).set("where", text_of({where_, tokens_.size()}));
  const std::string sql = text();
  if (sql.size() <= kLongestAttribute && sql.find_first_of("\n<&\"") == std::string::npos) {
    return source.set("query", sql);
  }
  source.children.push_back({.name = "query", .text = sql});
  return source;
}

}  // namespace dimsmith::kettle
