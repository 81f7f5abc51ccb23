#include "pipeline/table_status.h"

#include "snapshot/journal.h"
#include "transform/dimension_table.h"

namespace dimsmith {
namespace {

DimensionTable open_table(const Project& project, const Transform& transform) {
  const Dimension& dimension = transform.dimension.value();
  return {dimension, project.connection(dimension.connection), Access::Read};
}

}  // namespace

TableStatus table_status(const Project& project, const Transform& transform) {
  TableStatus status{.name = transform.name};
  status.attempt([&] {
    // A <table> has no records in its database.
    if (!transform.dimension) {
      const Micros loaded =
          Journal(project.serve().data_dir).read().transforms[transform.name].last_success;
      if (loaded != 0) status.load_time = floor_to(loaded, kSecond);
      return;
    }
    const DimensionTable table = open_table(project, transform);
    if (!table.is_recorded()) return;
    const LoadRecord& record = table.newest_record();
    status.load_time = record.state.last_load_time;
    status.action = record.action;
    status.finished = record.finished;
    status.counts = record.counts;
  });
  return status;
}

bool changed_after(const Project& project, const Transform& transform, int64_t record) {
  DimensionTable table = open_table(project, transform);
  for (int64_t number = table.newest_record().number; number > record; --number) {
    const std::optional<LoadRecord> later = table.log().numbered(number);
    if (!later || later->action != "load" || later->counts.changed() > 0) return true;
  }
  return false;
}

}  // namespace dimsmith
