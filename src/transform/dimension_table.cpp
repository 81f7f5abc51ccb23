#include "transform/dimension_table.h"

#include "base/error.h"

namespace dimsmith {

DimensionTable::DimensionTable(const Dimension& dimension, const Connection& connection,
                               Access access)
    : rules_(dimension),
      target_(open_target(connection, access)),
      name_{lock_table(*target_, dimension.table, access)},
      identity_(fmt::format("{}://{}:{}/{}/{}", connection.scheme, connection.host, connection.port,
                            connection.database, name_.name)),
      columns_(target_->describe(name_.name)),
      log_(*target_, name_.name),
      newest_(log_.newest().value_or(LoadRecord())) {
  recorded_ = exists() && newest_.number > 0;
  if (!recorded_) {
    // Facts may still hold the tks of a dropped table, so those are not given out again.
    newest_.state = {.adopted = exists(), .open_end = kOpenEnd, .last_tk = state().last_tk};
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

const StoredColumn* DimensionTable::column(std::string_view name) const {
  return exists() ? find_named(*columns_, name) : nullptr;
}

}  // namespace dimsmith
