#include "connectors/file/text_table.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/file/checked_cast.h"
#include "connectors/file/column_reader.h"
#include "connectors/file/declared_columns.h"
#include "data/chained_stream.h"

namespace dimsmith {
namespace {

using Readers = std::vector<ColumnReader>;

[[noreturn]] void fail_at_row(const JoinedRows& rows, std::string_view reason) {
  fail("{}: {}", rows.locate(rows.place()), reason);
}

/// The rows in the readers' staged types, then perhaps the row's place. Unless the readers have
/// `seen_all`, it throws if a row changes how a column is read.
class StagedRows : public RowStream {
 public:
  struct Layout {
    Schema schema;
    bool with_place = false;
  };

  StagedRows(JoinedRows& rows, Readers& readers, const Layout& layout, bool seen_all,
             Rejects* rejects)
      : rows_(rows),
        readers_(readers),
        layout_(layout),
        seen_all_(seen_all),
        rejects_(rejects),
        builder_(for_builder(layout.schema)),
        trial_(builder_.schema()) {
    rows.start();
  }

  const Schema& schema() const override { return layout_.schema; }
  bool outdated() const { return outdated_; }
  bool ended() const { return ended_; }

  std::optional<Batch> next() override {
    while (!ended_ && !builder_.full()) {
      ended_ = !rows_.next();
      if (ended_ || (rejects_ != nullptr && is_rejected())) continue;
      try {
        add_row(builder_);
      } catch (const Error& error) {
        fail_at_row(rows_, error.what());
      }
    }
    if (builder_.empty()) return std::nullopt;
    return builder_.take();
  }

 private:
  /// Date and DateTime count upwards from 1970.
  static Schema for_builder(Schema schema) {
    for (Column& column : schema) column.type.is_signed &= !is_narrow_time(column.type);
    return schema;
  }

  void add_row(BatchBuilder& builder) {
    if (!rows_.fault().empty()) throw Error(rows_.fault());
    const TextRows::Values& values = rows_.values();
    for (size_t i = 0; i < readers_.size(); ++i) {
      const ColumnReader::Text text = i < values.size() ? values[i] : std::nullopt;
      if (text && readers_[i].add_if_plain(*text, builder, i)) continue;
      outdated_ = !seen_all_ && readers_[i].see(text, rows_.place());
      if (outdated_) fail("the file must be read again");
      readers_[i].add(text, builder, i);
    }
    if (layout_.with_place)
      builder.add_integer(readers_.size(), static_cast<int64_t>(rows_.place()));
    builder.end_row();
  }

  /// A builder cannot take back half a row, so the row is first tried on one that is thrown away.
  bool is_rejected() {
    if (trial_.full()) trial_.take();
    try {
      add_row(trial_);
      return false;
    } catch (const Error& error) {
      trial_.end_row();
      rejects_->add(fmt::format("{}: {}", rows_.locate(rows_.place()), error.what()),
                    names_of(rows_.columns()), {rows_.values().begin(), rows_.values().end()});
      return true;
    }
  }

  JoinedRows& rows_;
  Readers& readers_;
  Layout layout_;
  bool seen_all_;
  Rejects* rejects_;
  BatchBuilder builder_;
  BatchBuilder trial_;
  bool ended_ = false;
  bool outdated_ = false;
};

/// The next batches of a stream, up to a size that is worth a statement of the engine.
class Portion : public RowStream {
 public:
  explicit Portion(RowStream& rows) : rows_(rows) {}

  const Schema& schema() const override { return rows_.schema(); }

  std::optional<Batch> next() override {
    constexpr size_t kBytes = size_t{64} << 20U;
    std::optional<Batch> batch = bytes_ < kBytes ? rows_.next() : std::nullopt;
    if (batch) bytes_ += batch->native.size();
    return batch;
  }

 private:
  RowStream& rows_;
  size_t bytes_ = 0;
};

class TextTable {
 public:
  TextTable(Engine& engine, JoinedRows& rows, const Source& source, const FileRules& rules)
      : engine_(engine), rows_(rows), rules_(rules) {
    const bool is_json = rows.columns()[0].is_json;
    const std::vector<const Column*> matches = with_context(rows.first_name(), [&] {
      return match_declared(names_of(rows.columns()), rules, is_json);
    });
    for (size_t i = 0; i < matches.size(); ++i) {
      readers_.emplace_back(rows.columns()[i], matches[i], source, rules);
    }
    if (!is_json || rules.for_table) return;
    // JSON leaves out the keys whose value is NULL, and tonight that may be so in every row.
    for (const Schema* known : {&rules.declared, &rules.earlier}) {
      for (const Column& column : *known) {
        const auto is_it = [&](const ColumnReader& reader) {
          return equals_ignoring_case(reader.column().name, column.name);
        };
        if (std::ranges::any_of(readers_, is_it) || !column.type.nullable) continue;
        if (known == &rules.earlier && !column.type.guessed) continue;
        readers_.emplace_back(absent_, &column, source, rules);
      }
    }
  }

  /// The first rows nearly always settle how to read the rest, so a large file is parsed once.
  /// Rejects cannot be taken back, so with them all rows are seen first.
  void read(const ConsumeRows& consume) {
    constexpr uint64_t kFirstRows = 16'000;
    const auto all = [&](auto test) { return std::ranges::all_of(readers_, test); };
    // ISO dates and plain numbers need no look ahead if their types are known.
    const bool may_stream = rules_.rejects == nullptr;
    if (may_stream && all(&ColumnReader::is_declared) && convert(false, consume)) return;
    if (!see_rows(may_stream ? kFirstRows : UINT64_MAX)) {
      if (all(&ColumnReader::is_settled) && convert(false, consume)) return;
      see_rows(UINT64_MAX);
    }
    for (const ColumnReader& reader : readers_) reader.require_settled(rows_);
    convert(true, consume);
  }

 private:
  /// Shows that many rows to the readers, and tells whether they were all.
  bool see_rows(uint64_t count) {
    for (rows_.start(); count > 0 && rows_.next(); --count) {
      try {
        if (!rows_.fault().empty() && rules_.rejects == nullptr) throw Error(rows_.fault());
        for (size_t i = 0; rows_.fault().empty() && i < rows_.values().size(); ++i) {
          readers_[i].see(rows_.values()[i], rows_.place());
        }
      } catch (const Error& error) {
        fail_at_row(rows_, error.what());
      }
    }
    if (std::ranges::any_of(readers_, &ColumnReader::shows_comma)) {
      std::ranges::for_each(readers_, &ColumnReader::distrust_point);
    }
    return count > 0;
  }

  /// Gives false if a row changed how a column is read.
  bool convert(bool seen_all, const ConsumeRows& consume) {
    std::vector<CastColumn> casts;
    Schema wanted;
    StagedRows::Layout layout;
    for (const ColumnReader& reader : readers_) {
      wanted.push_back(reader.column());
      casts.push_back({fmt::format("c{}", casts.size()), reader.staged_type(), wanted.back()});
      layout.schema.push_back({casts.back().value, casts.back().from});
      layout.with_place |= casts.back().from.name != wanted.back().type.name;
    }
    layout.schema.push_back({"position", Type::integer(64)});
    if (!layout.with_place) layout.schema = wanted;
    StagedRows staged(rows_, readers_, layout, seen_all, rules_.rejects);

    const std::unique_ptr<Engine> session = engine_.new_session();
    Table portion;
    ChainedStream cast(wanted, [&]() -> RowStreamPtr {
      if (staged.ended()) return nullptr;
      Portion next(staged);
      portion = engine_.stage(next);
      return checked_cast(*session,
                          {portion.from, "position", std::bind_front(&JoinedRows::locate, &rows_),
                           rows_.first_name()},
                          casts, rules_.rejects);
    });
    try {
      layout.with_place ? consume(cast) : consume(staged);
    } catch (const Error&) {
      if (!staged.outdated()) throw;
    }
    return !staged.outdated();
  }

  Engine& engine_;
  JoinedRows& rows_;
  const FileRules& rules_;
  const TextColumn absent_{.is_json = true};
  Readers readers_;  ///< For the file's columns, then for the keys that no JSON row has.
};

}  // namespace

void stream_text_rows(Engine& engine, JoinedRows& rows, const Source& source,
                      const FileRules& rules, const ConsumeRows& consume) {
  if (rows.columns().empty()) {
    ChainedStream no_rows(columns_without_a_file(rules));
    return consume(no_rows);
  }
  try {
    return TextTable(engine, rows, source, rules).read(consume);
  } catch (const Error&) {
    if (!rows.find_late_columns()) throw;
  }
  TextTable(engine, rows, source, rules).read(consume);
}

}  // namespace dimsmith
