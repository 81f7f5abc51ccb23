#include "transform/change_column.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "data/native.h"
#include "data/row_cursor.h"

namespace dimsmith {
namespace {

constexpr Micros kHour = 3600 * kSecond;

const Column& named_column(const Schema& columns, const std::string& name, std::string_view use) {
  const Column* column = find_named(columns, name);
  if (column == nullptr)
    fail("it has no column '{}' for '{}'{}", name, use, did_you_mean(name, names_of(columns)));
  return *column;
}

}  // namespace

ChangeColumn::ChangeColumn(Database& database, const Connection& connection, const Source& source,
                           const Schema& columns, uint64_t steps)
    : database_(database), column_(named_column(columns, source.incremental, "incremental")) {
  Type& type = column_.type;
  if (connection.scheme == "sqlite" && type.kind == Kind::String && !type.binary)
    type = Type::date_time(6).with_nullable(type.nullable);
  if (!is_time() && (!type.is_exact_number() || type.kind == Kind::Bool || type.scale > 0)) {
    fail("'incremental' needs a date, a time or a whole number, and column '{}' is {}",
         column_.name, type.name);
  }
  if (!type.has_zone) zone_ = connection.zone;
  lookback_ = static_cast<int64_t>(source.lookback.value_or(is_time() ? kHour / kSecond : steps));
  if (is_time()) lookback_ = std::min(lookback_, 36'500 * kDay / kSecond) * kSecond;
}

std::optional<int64_t> ChangeColumn::highest(const std::string& table) const {
  const std::optional<int64_t> found = highest_in(table);
  const Micros present = zone_.to_local(now());
  if (!is_time() || found <= present) return found;
  return highest_in(
      fmt::format("{} WHERE NOT ({})", table, database_.at_or_after(column_, present)));
}

std::optional<int64_t> ChangeColumn::highest_in(const std::string& from) const {
  const Type type = column_.type.plain().with_nullable(true);
  std::string value = fmt::format("max({})", database_.name(column_.name));
  if (!column_.type.is_plain())
    value = fmt::format("CAST({}, {})", value, database_.text(type.sql()));
  const std::optional<std::string> text =
      read_as_text(*database_.read({{"highest", type}},
                                   fmt::format("(SELECT {} AS highest FROM {}) q", value, from),
                                   {}))
          .at(0)
          .at(0);
  if (!text) return std::nullopt;
  const std::optional<int64_t> found = is_time() ? parse_time(*text) : parse_number<int64_t>(*text);
  if (!found)
    fail("column '{}' holds {}, which is too large for 'incremental'", column_.name, *text);
  return found;
}

std::string ChangeColumn::from_lookback(int64_t value) const {
  if (!is_time()) {
    const int64_t lowest = std::numeric_limits<int64_t>::min() + lookback_;
    return fmt::format("{} >= {}", database_.name(column_.name),
                       std::max(value, lowest) - lookback_);
  }
  // A clock that is put back writes times that have been.
  const auto offset = [&](Micros time) { return zone_.to_local(time) - time; };
  const Micros put_back =
      std::max<Micros>(0, offset(value - lookback_ - kDay) - offset(value + kDay));
  const Micros from = std::max(value - lookback_ - put_back, midnight(1, 1, 2));
  return database_.at_or_after(column_,
                               floor_to(from, column_.type.kind == Kind::Date ? kDay : kSecond));
}

std::string ChangeColumn::since(int64_t value, Micros reread) const {
  const Micros tick = native::tick(column_.type.plain());
  // A number, such as that of a batch, may be written again at any time.
  const bool is_settled = is_time() && reread >= std::max(lookback_, kHour) + tick;
  const std::string recent =
      is_settled ? database_.at_or_after(column_, value + tick) : from_lookback(value);
  return column_.type.nullable
             ? fmt::format("{} OR {} IS NULL", recent, database_.name(column_.name))
             : recent;
}

std::string filtered(const std::string& relation, Strings conditions) {
  std::erase(conditions, "");
  return conditions.empty()
             ? relation
             : fmt::format("{} WHERE ({}\n)", relation, join(conditions, "\n) AND ("));
}

Schema key_of_source(Database& database, const Source& source, const Schema& columns) {
  Schema key;
  for (const std::string& name :
       source.key.empty() ? database.primary_key(source.table) : source.key)
    key.push_back(named_column(columns, name, "key"));
  if (key.empty() && source.incremental != "*") {
    fail(
        "table '{}' has no primary key, so 'incremental' needs 'key' with the columns that tell "
        "its rows apart",
        source.table);
  }
  return key;
}

}  // namespace dimsmith
