#include <algorithm>

#include "project/attributes.h"
#include "project/definitions.h"
#include "project/sql_text.h"

namespace dimsmith {
namespace {

using namespace attribute;

constexpr uint64_t kMostBatchRows = 100'000'000;

Child statements(const std::string& name, std::vector<SqlText>& target, const std::string& scheme) {
  return {
      name, Child::Count::Many, [&](Element& element) {
        for (auto& pieces : split_statements(element.read_text({}), scheme, element.variables())) {
          target.push_back({std::move(pieces), element.origin()});
        }
      }};
}

}  // namespace

ErrorLimit error_limit_of(const std::string& value) {
  if (const auto rows = parse_number<uint64_t>(value)) return {.rows = *rows};
  const double percent = parse_number<double>(value.substr(0, value.size() - 1)).value_or(-1);
  if (value.ends_with('%') && percent >= 0 && percent <= 100) return {.percent = percent};
  fail("'max-errors' is a number of rows, or a share such as 0.5%");
}

PlainTable read_table(Element& element, const Transform& transform,
                      const Definitions& definitions) {
  const Source* only = transform.sources.size() == 1 ? transform.sources.data() : nullptr;
  const bool many = only != nullptr && !only->tables.empty();
  PlainTable table{.name = many ? "*" : transform.name, .origin = element.origin()};
  std::string scheme = definitions.embedded.scheme;
  const auto store_connection = [&](const std::string& name) {
    scheme = definitions.connections.at(name).item.scheme;
    table.connection = name;
  };
  using Mode = PlainTable::Mode;
  if (transform.has_topic()) table.mode = Mode::Append;
  element.read(
      {
          custom("connection", store_connection),
          text("name", table.name),
          choice("mode", table.mode,
                 {{"replace", Mode::Replace}, {"append", Mode::Append}, {"upsert", Mode::Upsert}}),
          list("key", table.key),
          choice("match", table.by_position, {{"name", false}, {"position", true}}),
          text("technical-key", table.technical_key),
          list("insert-only", table.insert_only),
          values_attribute(table.storing),
          empty_attribute(table.storing),
          choice("nulls", table.storing.null_is_default, {{"strict", false}, {"default", true}}),
          count("batch-rows", table.batch_rows, kMostBatchRows),
          custom("max-errors",
                 [&](const auto& value) { table.max_errors = error_limit_of(value); }),
          text("engine", table.engine),
          text("order-by", table.order_by),
          text("partition-by", table.partition_by),
      },
      {statements("before", table.before, scheme), statements("after", table.after, scheme)});
  const bool appends_increments =
      table.mode == Mode::Append && std::ranges::any_of(transform.sources, [](const Source& each) {
        return !each.incremental.empty();
      });
  if (element.knows("mode") && table.mode != Mode::Upsert && !appends_increments)
    element.forbid({"key"}, "needs mode=\"upsert\"");
  if (element.knows("mode") && table.mode != Mode::Upsert)
    element.forbid({"technical-key", "insert-only"}, "needs mode=\"upsert\"");
  for (const std::string& name : table.insert_only) {
    if (std::ranges::any_of(table.key,
                            [&](const auto& each) { return equals_ignoring_case(each, name); }))
      element.forbid({"insert-only"},
                     fmt::format("names {}, which is in the key", show_value(name)));
  }
  if (transform.has_topic() && table.mode == Mode::Replace) {
    element.forbid({"mode"}, "cannot be \"replace\", since a run sees only a topic's new messages");
  }
  const bool has_primary_key =
      only != nullptr && transform.select.empty() && (many || !only->table.empty());
  if (table.mode == Mode::Upsert && !element.has("key") && !has_primary_key) {
    element.forbid({"mode"}, "is \"upsert\", so add 'key'");
  }
  if (element.knows("connection") && !scheme.empty() && !scheme.starts_with("clickhouse")) {
    element.forbid({"nulls", "order-by", "partition-by"}, "applies only on ClickHouse");
    if (scheme != "mysql" || table.engine != "InnoDB")
      element.forbid({"engine"}, "applies only on ClickHouse, or as InnoDB on MySQL");
  }
  return table;
}

}  // namespace dimsmith
