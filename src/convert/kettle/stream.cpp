#include "convert/kettle/stream.h"

#include <algorithm>

#include "base/error.h"
#include "data/schema.h"

namespace dimsmith::kettle {
namespace {

using NodeKind = Plan::Node::Kind;

constexpr std::string_view kRefused = "refused";
constexpr std::string_view kUnknownJoin =
    "the fields of a join's inputs are not known; list them in their queries";

auto named(const std::string& name) {
  return [&name](const Field& field) { return equals_ignoring_case(field.name, name); };
}

Strings sql_of(const std::vector<Field>& fields) {
  return spell_each(fields, std::mem_fn(&Field::sql));
}

bool may_be_text(ValueType type) { return type == ValueType::Unknown || type == ValueType::String; }

}  // namespace

Stream Stream::read(Plan& plan, Plan::Node source, std::vector<Field> fields, bool is_open) {
  Stream stream(plan);
  const bool is_ordered = source.sql.empty() && source.source.get("transform").empty();
  stream.node_ = plan.add(std::move(source));
  for (Field& field : fields) {
    field.sql = plan.add(Plan::Column{
        .home = stream.node_, .name = field.name, .may_be_text = may_be_text(field.type)});
    stream.add(field.name, field);
  }
  if (is_open) stream.open_ = {stream.node_};
  if (is_ordered) {
    const std::string row =
        plan.add(Plan::Column{.home = stream.node_, .name = std::string(Plan::kRowNumber)});
    stream.order_ = {{{row, ValueType::Integer, false}}};
    stream.unique_ = {{row}};
  }
  return stream;
}

Stream Stream::refused(Plan& plan) { return read(plan, {.sql = std::string(kRefused)}, {}, true); }

Stream Stream::generate(Plan& plan, uint64_t count) {
  Stream stream = read(plan, {.sql = fmt::format("numbers({})", count)},
                       {{.type = ValueType::Integer, .nullable = false, .name = "number"}}, false);
  stream.order_ = {{{stream.fields_[0].sql, ValueType::Integer, false}}};
  stream.unique_ = {count <= 1 ? Strings() : sql_of(stream.fields_)};
  stream.fields_.clear();
  stream.most_rows_ = count;
  return stream;
}

Stream Stream::append(const std::vector<Stream>& streams) {
  if (streams.size() == 1) return streams[0];
  Stream all(*streams[0].plan_);
  Plan::Node node{.kind = NodeKind::Union};
  Strings parts;
  Strings ranks;
  for (Stream stream : streams) {
    if (stream.is_open() && all.plan_->nodes[stream.open_->node].sql == kRefused) return stream;
    if (stream.is_open()) fail("the fields of an input are not known; list them in its query");
    if (stream.fields_.size() != streams[0].fields_.size()) {
      fail("its inputs differ in their number of fields");
    }
    const bool is_ranked = stream.order_.size() == 1 && !stream.order_[0].descending &&
                           stream.order_[0].field.name.empty();
    ranks.push_back(is_ranked ? stream.order_[0].field.sql : stream.row_number("_rank").sql);
    parts.push_back(std::to_string(parts.size() + 1));
    node.inputs.push_back(stream.node_);
  }
  all.node_ = all.plan_->add(std::move(node));
  for (size_t i = 0; i < streams[0].fields_.size(); ++i) {
    Field field = streams[0].fields_[i];
    Plan::Column column{all.node_, field.name};
    for (const Stream& stream : streams) {
      column.sql.push_back(stream.fields_[i].sql);
      field.nullable = field.nullable || stream.fields_[i].nullable;
    }
    field.sql = all.plan_->add(std::move(column));
    all.fields_.push_back(std::move(field));
  }
  for (const Plan::Column& column :
       {Plan::Column{all.node_, "_part", parts}, Plan::Column{all.node_, "_rank", ranks}}) {
    all.order_.push_back({{all.plan_->add(column), ValueType::Integer, false}});
  }
  return all;
}

bool Stream::knows(const std::string& name) const {
  return std::ranges::any_of(fields_, named(name));
}

Field Stream::carried(Field field, size_t join) const {
  const std::string name = plan_->columns[marks_in(field.sql)[0]].name;
  field.sql = plan_->add(Plan::Column{join, name, {field.sql}});
  return field;
}

Field Stream::unknown(const std::string& name) const {
  Plan::Column column{.home = open_->node, .name = name, .may_be_text = true};
  if (name == "*") {
    if (!open_->hidden.empty() && plan_->nodes[open_->node].kind == NodeKind::Join) {
      fail("{}", kUnknownJoin);
    }
    column.except = open_->hidden;
  }
  Field field{.sql = plan_->add(std::move(column)), .name = name};
  for (const size_t join : open_->joins) field = carried(field, join);
  return field;
}

Field Stream::field(const std::string& name) const {
  if (const auto found = std::ranges::find_if(fields_, named(name)); found != fields_.end()) {
    return *found;
  }
  const auto is_name = [&](const std::string& each) { return equals_ignoring_case(each, name); };
  if (!open_ || name.empty() || name == "*" || std::ranges::any_of(open_->hidden, is_name)) {
    fail("there is no field {}{}", show_value(name), did_you_mean(name, names_of(fields_)));
  }
  // A join has numbered the second of two fields of one name.
  const std::string stem = name.substr(0, name.size() - (name.ends_with("_1") ? 2 : 0));
  Field field = unknown(!open_->joins.empty() && knows(stem) ? stem : name);
  field.name = name;
  return field;
}

void Stream::push(Plan::Node node) {
  node.inputs.insert(node.inputs.begin(), node_);
  node_ = plan_->add(std::move(node));
}

Field Stream::compute(NodeKind kind, const std::string& name, Value value) {
  value.name = name;
  if (is_mark(value.sql)) return value;
  push({.kind = kind});
  value.sql = plan_->add(Plan::Column{node_, name == "*" ? "star" : name, {value.sql}});
  return value;
}

Field Stream::define(const std::string& name, Value value) {
  return compute(NodeKind::Define, name, std::move(value));
}

Field Stream::window(const std::string& name, Value value) {
  return compute(NodeKind::Window, name, std::move(value));
}

/// Whether the `*` of an open stream has the field as it is.
bool Stream::is_of_open(const Field& field) const {
  return open_ && field.sql == unknown(field.name).sql;
}

void Stream::restate(const Field& field) {
  const auto found = std::ranges::find_if(fields_, named(field.name));
  (found == fields_.end() ? fields_.emplace_back() : *found) = field;
}

void Stream::put_first(const std::vector<Field>& fields) {
  for (const Field& field : fields) std::erase_if(fields_, named(field.name));
  fields_.insert(fields_.begin(), fields.begin(), fields.end());
}

Strings Stream::only_row() const {
  size_t at = node_;
  while (plan_->nodes[at].kind == NodeKind::Define) at = plan_->nodes[at].inputs[0];
  if (most_rows_ != 1 || plan_->nodes[at].kind != NodeKind::Source) return {};
  return spell_each(fields_, [&](const Field& field) {
    return dimsmith::join(plan_->columns[marks_in(field.sql)[0]].sql);
  });
}

void Stream::limit(int64_t count) {
  filter(fmt::format("{} <= {}", row_number("_rank").sql, count));
}

Field Stream::count_by(const std::string& name, const std::vector<Field>& keys) {
  return window(name, {fmt::format("count() OVER (PARTITION BY {})",
                                   dimsmith::join(spell_each(keys, comparable))),
                       ValueType::Integer, false});
}

std::vector<Field> Stream::runs_of(std::vector<Field> keys) {
  if (is_grouped_by(keys)) return keys;
  const Field rank = row_number("_rank");
  // Both counts grow in step for as long as the keys stay the same.
  keys.push_back(
      window("_run", {fmt::format("{0} - row_number() OVER (PARTITION BY {1} ORDER BY {0})",
                                  rank.sql, dimsmith::join(spell_each(keys, comparable))),
                      ValueType::Integer, false}));
  return keys;
}

Field Stream::add(const std::string& name, Value value) {
  const Field field = define(free_name(name, fields_), std::move(value));
  return fields_.emplace_back(field);
}

Field Stream::replace(const std::string& name, Value value) {
  const Field old = field(name);
  const auto place = std::ranges::find_if(fields_, named(name)) - fields_.begin();
  const std::string wish = value.name.empty() ? old.name : value.name;
  remove(name);
  const Field changed = define(free_name(wish, fields_), std::move(value));
  return *fields_.insert(fields_.begin() + place, changed);
}

void Stream::remove(const std::string& name) {
  const Field old = field(name);
  if (is_of_open(old)) open_->hidden.push_back(old.name);
  std::erase_if(fields_, named(name));
}

void Stream::select(std::vector<Field> fields) {
  fields_.clear();
  open_.reset();
  for (Field& field : fields) {
    const std::string name = field.name;
    add(name, std::move(field));
  }
}

void Stream::filter(const std::string& condition) {
  push({.kind = NodeKind::Filter, .sql = condition});
}

bool Stream::is_constant(const Field& field) const {
  const std::vector<size_t> marks = marks_in(field.sql);
  if (!is_mark(field.sql)) return marks.empty();
  const Plan::Column& column = plan_->columns[marks[0]];
  return plan_->nodes[column.home].kind == NodeKind::Define && marks_in(column.sql[0]).empty() &&
         !field.nullable;
}

bool Stream::is_defined_as(const Field& field, const std::string& sql) const {
  if (!is_mark(field.sql)) return field.sql == sql;
  const Plan::Column& column = plan_->columns[marks_in(field.sql)[0]];
  return plan_->nodes[column.home].kind == NodeKind::Define && column.sql[0] == sql;
}

void Stream::sort(const std::vector<SortKey>& keys) {
  std::vector<SortKey> order = keys;
  order.insert(order.end(), order_.begin(), order_.end());
  order_.clear();
  std::vector<Field> seen;
  for (const SortKey& key : order) {
    // ORDER BY and its kin would take a number for a column's position.
    if (is_constant(key.field) || has(sql_of(seen), key.field.sql)) continue;
    order_.push_back(key);
    if (comparable(key.field) == key.field.sql) seen.push_back(key.field);
    if (is_unique(seen)) break;
  }
}

std::string Stream::order(bool reversed) const {
  Strings terms;
  for (const auto& [field, descending] : order_) {
    terms.push_back(comparable(field) + (descending != reversed ? " DESC"
                                         : field.nullable       ? " NULLS FIRST"
                                                                : ""));
  }
  return dimsmith::join(terms);
}

Field Stream::row_number(const std::string& name, int64_t first) {
  size_t at = node_;
  while (plan_->nodes[at].only_adds_columns()) at = plan_->nodes[at].inputs[0];
  const bool is_as_read = plan_->nodes[at].kind == NodeKind::Source && order_.size() == 1 &&
                          !order_[0].descending && order_[0].field.name.empty();
  Value number{.type = ValueType::Integer, .nullable = false};
  if (is_as_read) {
    number.sql = plus(order_[0].field.sql, plan_->nodes[at].sql.empty() ? first - 1 : first);
  } else {
    number.sql =
        plus(fmt::format("row_number() OVER ({}{})", order_.empty() ? "" : "ORDER BY ", order()),
             first - 1);
  }
  Field field = is_as_read ? define(name, number) : window(name, number);
  set_unique({field});
  return field;
}

void Stream::set_unique(const std::vector<Field>& keys) {
  unique_.push_back(spell_each(keys, comparable));
  if (unique_.back() != sql_of(keys)) unique_.push_back(sql_of(keys));
}

bool Stream::is_unique(const std::vector<Field>& keys) const {
  const Strings given = spell_each(keys, comparable);
  return std::ranges::any_of(unique_, [&](const Strings& unique) {
    return std::ranges::all_of(unique, [&](const std::string& sql) { return has(given, sql); });
  });
}

bool Stream::is_grouped_by(const std::vector<Field>& keys) const {
  std::vector<Field> rest = keys;
  std::erase_if(rest, [&](const Field& key) { return is_constant(key); });
  for (const SortKey& key : order_) {
    if (std::erase_if(rest, [&](const Field& each) { return each.sql == key.field.sql; }) == 0)
      break;
  }
  return rest.empty() || is_unique(keys);
}

void Stream::keep_one(const std::vector<Field>& keys, Keep keep) {
  if (is_unique(keys)) return;
  Plan::Node node{.kind = NodeKind::KeepOne};
  for (const Field& key : keys) {
    if (!is_constant(key)) node.keys.push_back(comparable(key));
  }
  Stream within = *this;
  std::erase_if(within.order_, [&](const SortKey& key) {
    return has(node.keys, key.field.sql) || has(node.keys, comparable(key.field));
  });
  node.sql = within.order(keep == Keep::Last);
  push(std::move(node));
  set_unique(keys);
}

void Stream::group(const std::vector<Field>& keys, const std::vector<Field>& aggregates) {
  Plan::Node node{.kind = NodeKind::Group};
  std::vector<Field> fields = keys;
  for (Field& key : fields) {
    if (!is_constant(key)) node.keys.push_back(comparable(key));
    if (comparable(key) != key.sql) {
      key.sql = fmt::format("argMin({}, {})", key.sql, row_number("_rank").sql);
    }
  }
  const bool is_sorted = is_grouped_by(keys);
  std::vector<SortKey> order;
  for (const SortKey& key : is_sorted ? order_ : std::vector<SortKey>()) {
    if (has(sql_of(keys), key.field.sql)) order.push_back(key);
  }
  push(std::move(node));
  fields.insert(fields.end(), aggregates.begin(), aggregates.end());
  for (Field& field : fields) field.sql = plan_->add(Plan::Column{node_, field.name, {field.sql}});
  for (SortKey& key : order) {
    key.field = fields[static_cast<size_t>(std::ranges::find(keys, key.field.sql, &Field::sql) -
                                           keys.begin())];
  }
  select(fields);
  order_ = order;
  fields.resize(keys.size());
  unique_.clear();
  set_unique(fields);
}

Stream Stream::join(Plan::Join kind, const Stream& right, const Condition& on) {
  const Strings stars = is_open() && right.is_open() && kind < Plan::Join::Lookup
                            ? Strings{unknown("*").sql, right.unknown("*").sql}
                            : Strings();
  push({.kind = NodeKind::Join, .inputs = {right.node_}, .join = kind, .stars = stars});
  Stream joined = right;
  for (Field& field : joined.fields_) field = carried(field, node_);
  if (joined.open_) joined.open_->joins.push_back(node_);
  const std::string condition = on ? on(joined) : "";
  plan_->nodes[node_].sql = condition;
  joined.node_ = node_;

  const bool may_miss = kind != Plan::Join::Inner && kind != Plan::Join::Cross;
  for (Field& field : joined.fields_) field.nullable = field.nullable || may_miss;
  if (kind >= Plan::Join::Lookup) return joined;
  most_rows_ = UINT64_MAX;
  unique_.clear();
  for (SortKey key : right.order_) {
    key.field = carried(key.field, node_);
    order_.push_back(std::move(key));
  }
  for (Field& field : fields_)
    field.nullable = field.nullable || kind == Plan::Join::Right || kind == Plan::Join::Full;
  return joined;
}

void Stream::add_all(const Stream& joined) {
  for (const Field& field : joined.fields_) add(field.name, field);
  if (joined.open_) open_ = open_ ? Open{joined.node_} : joined.open_;
}

std::vector<Tag> Stream::write(const std::vector<Field>& columns) const {
  std::vector<Output> outputs;
  for (const Field& column : columns) {
    if (std::ranges::count_if(columns, named(column.name)) > 1) {
      fail("it names the column {} twice", show_value(column.name));
    }
    outputs.push_back({column.name, column.sql});
  }
  return write_select(*plan_, node_, outputs);
}

std::vector<Tag> Stream::write() const {
  std::vector<Field> columns = fields_;
  if (!open_) return write(columns);
  if (plan_->nodes[open_->node].kind == NodeKind::Join) fail("{}", kUnknownJoin);
  std::erase_if(columns, [&](const Field& field) { return is_of_open(field); });
  columns.insert(columns.begin(), unknown("*"));
  return write(columns);
}

}  // namespace dimsmith::kettle
