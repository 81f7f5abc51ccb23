#include "transform/dimension_table.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/table_ways.h"

namespace dimsmith {
namespace {

std::optional<StoredColumns> describe(Target& target, const std::string& table,
                                      const Dimension& rules, Access access) {
  if (rules.storing.converts) give_transactions(target, table, access);
  return target.describe(table);
}

}  // namespace

DimensionTable::DimensionTable(const Dimension& dimension, const Connection& connection,
                               Access access)
    : rules_(dimension),
      target_(open_target(connection, access)),
      name_{lock_table(*target_, dimension.table, access)},
      identity_(fmt::format("{}://{}:{}/{}/{}", connection.scheme, connection.host, connection.port,
                            connection.database, name_.name)),
      columns_(describe(*target_, name_.name, dimension, access)),
      log_(*target_, name_.name),
      newest_(log_.newest().value_or(LoadRecord())) {
  recorded_ = exists() && newest_.number > 0;
  if (!recorded_) {
    // Facts may still hold the tks of a dropped table, so those are not given out again.
    newest_.state = {.adopted = exists() || dimension.storing.converts,
                     .open_end = dimension.open_end.value_or(kOpenEnd),
                     .last_tk = state().last_tk};
  }
  if (state().adopted) name_.zone = connection.zone;
  for (const RecordedColumn& recorded : state().columns) {
    StoredColumn* stored = find_named(*columns_, recorded.name);
    if (stored == nullptr || !stored->takes_any_type || stored->declared != recorded.declared) {
      continue;
    }
    const Type type = target_->columns_for({{recorded.name, recorded.type}}).front().type;
    stored->type = type.with_nullable(stored->type.nullable);
  }
}

void DimensionTable::commit(ChangeSet changes, const LoadRecord& record,
                            const std::function<void()>& last_moment) {
  changes.push_back(log_.preparation());
  target_->commit(changes, [&] {
    last_moment();
    return ChangeSet{log_.addition(record)};
  });
}

Micros DimensionTable::open_from() const {
  return floor_to(std::min({kOpenFrom, rules_.open_end.value_or(kOpenFrom),
                            state().open_end.value_or(kOpenFrom)}),
                  kDay);
}

const StoredColumn* DimensionTable::column(std::string_view name) const {
  return exists() ? find_named(*columns_, name) : nullptr;
}

}  // namespace dimsmith
