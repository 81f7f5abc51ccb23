// Random loads, against a plain model of the rules. A failure prints its seed.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "connectors/clickhouse/engine_server.h"
#include "data/batch_builder.h"
#include "support/clickhouse_cluster.h"
#include "support/engine.h"
#include "support/test_database.h"
#include "transform/dimension_load.h"
#include "transform/select.h"
#include "transform/undo.h"

namespace dimsmith::test {
namespace {

/// One column of each kind of on-change, in this order. 0 stands for NULL.
enum ValueColumn : size_t { kVersioned, kOverwritten, kEverywhere, kIgnored };
using Values = std::array<int, 4>;

constexpr int kKeys = 6;
constexpr int kOpenDay = 99;

struct ModelVersion {
  int start;
  int end;
  Values values;
};
using Model = std::map<int, std::vector<ModelVersion>>;

struct ModelEvent {
  int key;
  int day;
  int sequence;
  bool gone;
  Values values;
};

Micros time_of(int day) {
  if (day == kOpenDay) return kOpenEnd;
  return day == 0 ? kFirstStart : midnight(2026, 1, 1) + day * kDay;
}

std::optional<std::string> text_of(int value) {
  return value == 0 ? std::nullopt : std::optional(std::to_string(value));
}

void model_row(std::vector<ModelVersion>& versions, int day, const std::optional<Values>& row,
               bool is_new) {
  const auto holds_row = [&] {
    return row && !versions.empty() && versions.back().end >= day &&
           versions.back().values[kVersioned] == (*row)[kVersioned];
  };
  if (!holds_row() && !versions.empty() && versions.back().end == kOpenDay)
    versions.back().end = day;
  std::erase_if(versions, [](const ModelVersion& version) { return version.start == version.end; });
  if (!row) return;
  if (!holds_row()) versions.push_back({is_new ? 0 : day, kOpenDay, *row});
  versions.back().end = kOpenDay;
  versions.back().values[kOverwritten] = (*row)[kOverwritten];
  for (ModelVersion& version : versions) version.values[kEverywhere] = (*row)[kEverywhere];
}

/// Depends on nothing but the set of events.
Model model_of(const std::vector<ModelEvent>& events) {
  std::map<std::pair<int, int>, ModelEvent> winners;
  for (const ModelEvent& event : events) {
    ModelEvent& winner = winners.try_emplace({event.key, event.day}, event).first->second;
    if (event.sequence > winner.sequence) winner = event;
  }
  Model model;
  for (const auto& [place, event] : winners) {
    model_row(model[event.key], event.day, event.gone ? std::nullopt : std::optional(event.values),
              false);
  }
  return model;
}

/// The embedded engine with the hash function of a server before 26.2.
class WithOlderHash : public Engine {
 public:
  std::string hash_function() const override { return clickhouse::hash_function_for("25.8"); }

  std::unique_ptr<Engine> new_session() const override { return std::make_unique<WithOlderHash>(); }
  Table stage(RowStream& rows) const override { return engine_->stage(rows); }
  fs::path scratch_parent() const override { return engine_->scratch_parent(); }
  Table store(const std::string& select, Schema schema) override {
    return engine_->store(select, std::move(schema));
  }
  std::string run(const std::string& sql, const std::string& format) override {
    return engine_->run(sql, format);
  }
  RowStreamPtr stream(const std::string& select, Schema schema) override {
    return engine_->stream(select, std::move(schema));
  }
  uint64_t write_file(const std::string& select, const std::string& format,
                      const fs::path& file) override {
    return engine_->write_file(select, format, file);
  }
  std::string read_file(const fs::path& file, const std::string& format,
                        const std::string& structure) override {
    return engine_->read_file(file, format, structure);
  }

 private:
  std::unique_ptr<Engine> engine_ = new_engine();
};

/// Of seven seeds, one has its engine on a cluster, one on ClickHouse beside the table, and one has
/// the older hash.
std::unique_ptr<Engine> engine_for(unsigned seed, const TestDatabase& target) {
  if (seed % 7 == 3 && target.system() == System::ClickHouse)
    return new_engine(target.connection());
  if (seed % 7 == 4) return new_engine(ClickHouseCluster::shared().new_database(), "two");
  return seed % 7 == 5 ? std::make_unique<WithOlderHash>() : new_engine();
}

class Subject {
 public:
  Subject(unsigned seed, Dimension::Input input)
      : random(seed),
        db_(std::data(kTargetSystems)[seed % kTargetSystems.size()]),
        engine_(engine_for(seed, db_)) {
    const bool events = input == Dimension::Input::Changes;
    transform_.dimension = {
        .table = "d",
        .key = {"id"},
        .current = "is_current",
        .input = input,
        .close_missing = seed % 4 != 0,
        .effective = events ? "at" : "",
        .deleted = events ? "gone" : "",
        .sequence = events ? "seq" : "",
        .columns = {
            {"o", OnChange::Overwrite}, {"e", OnChange::OverwriteAll}, {"i", OnChange::Ignore}}};
    for (const char* name : {"id", "v", "o", "e", "i"})
      schema_.push_back({name, Type::integer(32).with_nullable(true)});
    if (events)
      schema_.insert(
          schema_.end(),
          {{"at", Type::date_time(0)}, {"gone", Type::integer(8)}, {"seq", Type::integer(32)}});
  }

  std::mt19937 random;

  int below(int bound) { return static_cast<int>(random() % bound); }
  Values any_values() { return {below(3), below(3), below(3), below(3)}; }
  bool closes_missing() const { return transform_.dimension->close_missing; }

  static TextRow row_of(int key, const Values& values) {
    TextRow row = {std::to_string(key)};
    for (const int value : values) row.push_back(text_of(value));
    return row;
  }

  void load(int day, std::vector<TextRow> rows) {
    if (below(4) == 0) fs::remove_all(state_.path() / "cache");
    const Table source = engine_->stage(*stream_of(schema_, std::move(rows)));
    Select select(*engine_, transform_, {{"s", schema_}}, [&] {
      return Select::Inputs{{"s", {schema_, "SELECT * FROM " + source.from, source}}};
    });
    DimensionLoad load(*engine_, transform_, db_.connection(), select,
                       {.time = time_of(day),
                        .allow_deletes = true,
                        .state_folder = state_.path(),
                        .large_table = day % 2 == 0 ? 0 : INT64_MAX});
    load.plan();
    load.commit([] {});
  }

  void undo() {
    DimensionTable table(*transform_.dimension, db_.connection(), Access::Write);
    undo_last_load(*engine_, table, "t", [] {});
  }

  Strings whole_table() const { return db_.lines("SELECT * FROM d ORDER BY tk"); }

  void require_equal_to(const Model& model) const {
    Strings expected;
    for (const auto& [key, versions] : model) {
      for (size_t i = 0; i < versions.size(); ++i) {
        const auto& [start, end, values] = versions[i];
        expected.push_back(fmt::format(
            "{}|{}|{}|{}|{:d}|{}", key, i + 1, format_time(time_of(start)),
            format_time(time_of(end)), end == kOpenDay,
            join(spell_each(values, [](int value) { return text_of(value).value_or("NULL"); }),
                 "|")));
      }
    }
    REQUIRE(db_.lines("SELECT id, version, time_start, time_end, is_current, v, o, e, i FROM d "
                      "ORDER BY id, time_start") == expected);
  }

 private:
  TestDatabase db_;
  std::unique_ptr<Engine> engine_;
  ScratchFolder state_{fs::temp_directory_path()};
  Transform transform_{.name = "t", .sources = {{.name = "s"}}};
  Schema schema_;
};

unsigned seed_count() {
  const char* stated = std::getenv("DIMSMITH_SEEDS");
  return stated == nullptr ? 7 : std::stoul(stated);
}

}  // namespace

TEST_CASE("random snapshots, some taken back, give the model's history", "[model]") {
  const unsigned seed = GENERATE(range(0U, seed_count()));
  CAPTURE(seed);
  Subject subject(seed, Dimension::Input::Snapshot);
  Model model;
  std::map<int, Values> source;
  for (int step = 0, day = 1; step < 10; ++step, day += subject.below(2)) {
    CAPTURE(step, day);
    const Model model_before = model;
    const Strings table_before = step == 0 ? Strings() : subject.whole_table();
    std::vector<TextRow> rows;
    for (int key = 0; key < kKeys; ++key) {
      source[key].at(subject.below(4)) = subject.below(3);
      const bool present = subject.below(4) != 0;
      if (present) rows.push_back(Subject::row_of(key, source[key]));
      if (present || subject.closes_missing()) {
        model_row(model[key], day, present ? std::optional(source[key]) : std::nullopt,
                  model[key].empty());
      }
    }
    subject.load(day, rows);
    subject.require_equal_to(model);
    if (subject.below(4) != 0) continue;
    subject.undo();
    REQUIRE(subject.whole_table() == table_before);
    model = model_before;
  }
}

TEST_CASE("events in any order, batching and repetition give one history", "[model]") {
  const unsigned seed = GENERATE(range(0U, seed_count()));
  CAPTURE(seed);
  Subject subject(seed, Dimension::Input::Changes);
  std::vector<ModelEvent> all;
  for (int sequence = 0; sequence < 60; ++sequence) {
    all.push_back({subject.below(kKeys), 1 + subject.below(12), sequence, subject.below(5) == 0,
                   subject.any_values()});
  }
  std::vector<ModelEvent> arrived;
  for (int step = 0; step < 8; ++step) {
    CAPTURE(step);
    const std::vector<ModelEvent> arrived_before = arrived;
    const Strings table_before = step == 0 ? Strings() : subject.whole_table();
    std::vector<TextRow> rows(subject.below(25));
    for (TextRow& row : rows) {
      const ModelEvent& event = arrived.emplace_back(all[subject.random() % all.size()]);
      row = Subject::row_of(event.key, event.values);
      row.insert(row.end(), {format_time(time_of(event.day)), event.gone ? "1" : "0",
                             std::to_string(event.sequence)});
    }
    subject.load(20 + subject.below(20), rows);
    subject.require_equal_to(model_of(arrived));
    if (subject.below(4) != 0) continue;
    subject.undo();
    REQUIRE(subject.whole_table() == table_before);
    arrived = arrived_before;
  }
}

}  // namespace dimsmith::test
