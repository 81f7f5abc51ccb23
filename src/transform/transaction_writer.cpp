#include "transform/transaction_writer.h"

#include <array>

#include "base/error.h"
#include "connectors/table_ways.h"
#include "data/function_stream.h"
#include "transform/load_log.h"

namespace dimsmith {
namespace {

using Mode = PlainTable::Mode;

/// Rolls back an append that turns out to be a retry.
struct AlreadyAppended : Error {
  AlreadyAppended() : Error("these rows have been appended") {}
};

void add_rows(const Schema& schema, const Batch& batch, Checksum& checksum) {
  FunctionStream rows(schema,
                      [once = std::optional(batch)]() mutable { return std::exchange(once, {}); });
  for (RowCursor row(rows); row.next();) {
    uint64_t hash = 0;
    for (size_t i = 0; i < schema.size(); ++i) {
      const std::array<uint64_t, 2> pair = {
          hash, row.is_null(i) ? 1 : std::hash<std::string_view>()(row.text(i))};
      hash =
          std::hash<std::string_view>()({reinterpret_cast<const char*>(pair.data()), sizeof pair});
    }
    checksum = checksum + Checksum{1, hash};
  }
}

class TransactionWriter : public TableWriter {
 public:
  TransactionWriter(Engine& engine, const Connection& connection, const PlainTable& rules,
                    std::string sender, Access access)
      : engine_(engine),
        rules_(rules),
        sender_(std::move(sender)),
        target_(open_target(connection, access)),
        table_{lock_table(*target_, rules.name, access), connection.zone} {
    if (!rules.engine.empty()) give_transactions(*target_, table_.name, access);
    columns_ = target_->describe(table_.name);
    if (columns_ && rules.mode == Mode::Replace) refuse_cascades();
    if (rules.mode == Mode::Append && !sender_.empty()) {
      receipts_.emplace(*target_, fmt::format("{} < {}", table_.name, sender_));
    }
  }

  const std::optional<StoredColumns>& columns() const override { return columns_; }
  StoredColumns columns_for(const Schema& columns) const override {
    return target_->columns_for(columns);
  }
  Strings ddl(const Evolution& evolution) override { return target_->ddl(table_.name, evolution); }
  bool has_rows() override { return row_count() > 0; }

  void drop_receipts() override {
    if (receipts_) target_->commit({receipts_->removal_of_all()}, [] { return ChangeSet(); });
  }

  void set_position(const Position& position) override { position_ = position; }
  std::string position_of(int64_t reader) override {
    const std::optional<LoadRecord> record = positions().numbered(reader);
    return record ? record->state.digest : "";
  }

  std::string bookmarks() override {
    return bookmark_log().newest().value_or(LoadRecord()).state.bookmarks;
  }
  void set_bookmarks(const std::string& text) override {
    bookmarks_ = text;
    has_start_ = !columns_ && !bookmarks().empty();
    receipts_.reset();
  }
  void store_bookmarks(const std::string& text) override {
    target_->commit(with_bookmarks(text, {}), [] { return ChangeSet(); });
  }

  Outcome write(const Evolution& evolution, RowStream& rows,
                const std::function<void()>& last_moment) override {
    Checksum sent;
    FunctionStream summed = watched(rows, [&](const Batch& batch) {
      if (receipts_) add_rows(rows.schema(), batch, sent);
    });
    const Table whole = rules_.before.empty() ? Table() : engine_.stage(summed);
    const Rows stream = [&]() -> RowStreamPtr {
      if (!rules_.before.empty())
        return engine_.stream("SELECT * FROM " + whole.from, whole.schema);
      return std::make_unique<FunctionStream>(summed);
    };
    Outcome outcome;
    const std::optional<std::string> unconfirmed = unconfirmed_digest();
    ChangeSet changes = {change_for(evolution, stream, outcome)};
    if (receipts_)
      changes.insert(changes.begin(), {receipts_->preparation(), receipts_->removal_of_all()});
    if (position_) add_position(changes);
    if (bookmarks_) changes = with_bookmarks(*bookmarks_, std::move(changes));
    try {
      target_->commit(changes, [&] {
        const std::string digest = fmt::format("{} {:x}", sent.rows, sent.sum);
        if (digest == unconfirmed) throw AlreadyAppended();
        last_moment();
        ChangeSet last = {{.table = table_, .statements = rules_.after}};
        if (receipts_) last.insert(last.begin(), receipts_->addition(receipt(sent.rows, digest)));
        return last;
      });
    } catch (const AlreadyAppended&) {
      outcome.was_retry = true;
    }
    return outcome;
  }

 private:
  void refuse_cascades() const {
    const Strings children = target_->cascades_from(table_.name);
    if (children.empty()) return;
    fail(
        "replacing the rows of table '{}' would delete or change rows of {}, by a foreign key; use "
        "mode=\"upsert\"",
        table_.name, join(children));
  }

  LoadLog positions() const { return {*target_, table_.name + " <"}; }

  LoadLog bookmark_log() const { return {*target_, table_.name + " <<"}; }

  ChangeSet with_bookmarks(const std::string& text, ChangeSet changes) const {
    const LoadLog log = bookmark_log();
    changes.insert(
        changes.begin(),
        {log.preparation(), log.removal_of(1),
         log.addition(
             {1, "bookmarks", sender_, floor_to(now(), kSecond), now(), {}, {.bookmarks = text}})});
    return changes;
  }

  void add_position(ChangeSet& changes) const {
    const LoadLog log = positions();
    changes.insert(changes.begin(), {log.preparation(),
                                     position_->starts_over ? log.removal_of_all()
                                                            : log.removal_of(position_->reader),
                                     log.addition({position_->reader,
                                                   "position",
                                                   sender_,
                                                   floor_to(now(), kSecond),
                                                   now(),
                                                   {},
                                                   {.digest = position_->value}})});
  }

  uint64_t row_count() const {
    return target_->checksum(table_, {columns_->front().column()}, {}).rows;
  }

  /// That of an append whose run did not end, unless the table has been emptied since.
  std::optional<std::string> unconfirmed_digest() {
    const std::optional<LoadRecord> found =
        receipts_ && columns_ ? receipts_->newest() : std::nullopt;
    if (!found || row_count() < found->counts.inserted) return std::nullopt;
    return found->state.digest;
  }

  LoadRecord receipt(uint64_t rows, const std::string& digest) const {
    return {1,
            "append",
            sender_,
            floor_to(now(), kSecond),
            now(),
            {.read = rows, .inserted = rows},
            {.digest = digest}};
  }

  TableChange change_for(const Evolution& evolution, const Rows& rows, Outcome& outcome) const {
    TableChange change{.table = table_,
                       .evolution = evolution,
                       .key = rules_.key,
                       .matched = &outcome.matched,
                       .statements = rules_.before};
    if (!columns_ && (rules_.mode == Mode::Upsert || has_start_ || !rules_.before.empty() ||
                      !rules_.after.empty())) {
      change.evolution.creation = Evolution::Creation::InPlace;
    }
    if (columns_ && rules_.mode == Mode::Replace) change.deletes.emplace_back();
    if (rules_.mode == Mode::Upsert) {
      change.upserts = rows;
    } else {
      change.inserts = {rows};
    }
    return change;
  }

  Engine& engine_;
  const PlainTable& rules_;
  std::string sender_;
  std::unique_ptr<Target> target_;
  TableName table_;
  std::optional<StoredColumns> columns_;
  std::optional<LoadLog> receipts_;
  std::optional<Position> position_;
  std::optional<std::string> bookmarks_;
  /// Bookmarks precede the table. Were it made after the commit, a crash between would void them.
  bool has_start_ = false;
};

}  // namespace

std::unique_ptr<TableWriter> open_transaction_writer(Engine& engine, const Connection& connection,
                                                     const PlainTable& table,
                                                     const std::string& sender, Access access) {
  return std::make_unique<TransactionWriter>(engine, connection, table, sender, access);
}

}  // namespace dimsmith
