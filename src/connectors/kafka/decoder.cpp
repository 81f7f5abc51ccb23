#include "connectors/kafka/decoder.h"

#include <algorithm>
#include <list>

#include <fcntl.h>

#include "connectors/declared_types.h"
#include "connectors/file/text_file.h"
#include "connectors/kafka/bad_message.h"
#include "connectors/kafka/debezium.h"
#include "connectors/kafka/framing.h"
#include "connectors/kafka/json_fields.h"
#include "connectors/kafka/json_text.h"
#include "connectors/kafka/statement.h"
#include "data/batch_builder.h"
#include "data/function_stream.h"

namespace dimsmith::kafka {
namespace {

/// One thread keeps the rows in the messages' order. Unknown fields have been looked for before.
constexpr std::string_view kSettings =
    "max_threads = 1, input_format_parallel_parsing = 0, input_format_skip_unknown_fields = 1, "
    "input_format_null_as_default = 1, input_format_defaults_for_omitted_fields = 0, "
    "input_format_json_defaults_for_missing_elements_in_named_tuple = 1, flatten_nested = 0, "
    "date_time_input_format = 'best_effort', "
    "short_circuit_function_evaluation = 'force_enable', "
    "input_format_json_ignore_unknown_keys_in_named_tuple = ";

bool is_machines_fault(const Error& error) {
  return contains(error.what(), "No space left") || contains(error.what(), "memory limit") ||
         contains(error.what(), "errno");
}

/// A user cannot change the settings that it is about.
std::string without_advice(std::string reason) {
  const size_t advice = reason.find(" (consider ");
  if (advice != std::string::npos) reason.erase(advice, reason.find(')', advice) + 1 - advice);
  return reason;
}

}  // namespace

struct Decoder::State {
  State(Engine& session, const DecodingRules& rules)
      : source(rules.source),
        schemas(rules.connection, source.topic.format),
        columns(declared_types(session, source.declared), rules),
        added(added_fields(source.topic)) {
    std::erase_if(added, [&](const Shape& field) { return !has(rules.added_columns, field.name); });
    make_folder(session.scratch_parent(), 0700);
  }

  const Source& source;
  Schemas schemas;
  TopicColumns columns;
  std::vector<Shape> added;
};

/// The decoding of some messages.
class Decoder::Chunk {
 public:
  Chunk(State& state, Engine& session, std::span<const Message> messages)
      : state_(state), topic_(state.source.topic), session_(session), messages_(messages) {}

  Decoded decode() {
    Schemas::Unframer unframer(state_.schemas);
    for (size_t i = 0; i < messages_.size() && !has_too_many_misfits(); ++i) {
      try {
        if (messages_[i].value) add(i, unframer.body_of(messages_[i]));
      } catch (const BadMessage& problem) {
        decoded_.misfits.push_back({i, problem.what()});
      }
    }
    for (const Group& group : groups_) {
      if (group.items.empty()) continue;
      const Statement statement(state_.source, *group.schema,
                                group.json ? group.json->fields() : group.described, state_.added,
                                state_.columns);
      is_known_to_run_ = false;
      decode(statement, *group.schema, group.items);
    }
    std::ranges::sort(decoded_.misfits, {}, &Decoded::Misfit::index);
    return std::move(decoded_);
  }

 private:
  struct Item {
    size_t index;
    std::string_view body;
  };
  using Items = std::span<const Item>;

  struct Group {
    const MessageSchema* schema;
    std::vector<bool> takes_default;  ///< For each of the table's defaults.
    std::vector<Shape> described;
    std::optional<JsonFields> json;
    std::vector<Item> items;
  };

  /// What a statement reads.
  struct Input {
    File bodies;
    Table beside;
    std::string from;
    std::string settings;
  };

  bool has_too_many_misfits() const {
    return topic_.max_errors.percent == 0 && decoded_.misfits.size() > topic_.max_errors.rows;
  }

  void add(size_t index, const Body& body) {
    const bool is_json = body.schema->encoding == MessageSchema::Encoding::Json;
    // That is how Connect's JSON has a tombstone.
    if (is_json && body.bytes == "null") return;
    Group& group =
        group_for(*body.schema, is_json && !topic_.is_debezium ? defaults_taken_by(body.bytes)
                                                               : std::vector<bool>());
    if (is_json && topic_.is_debezium) {
      for (const std::string_view row : debezium::rows_in(body.bytes)) group.json->look_at(row);
    } else if (is_json) {
      group.json->look_at(body.bytes);
    }
    group.items.push_back({index, body.bytes});
  }

  /// The engine reads a field that is left out as null, so such objects are decoded apart.
  std::vector<bool> defaults_taken_by(std::string_view object) const {
    const clickhouse::ColumnDefaults& defaults = state_.columns.defaults();
    std::vector<bool> taken(defaults.size(), true);
    if (defaults.empty()) return taken;
    for (JsonMembers member(object); member.next();) {
      if (const auto* found = find_named(defaults, member.key()))
        taken[static_cast<size_t>(found - defaults.data())] = false;
    }
    return taken;
  }

  Group& group_for(const MessageSchema& schema, const std::vector<bool>& takes_default) {
    for (Group& group : groups_) {
      if (group.schema == &schema && group.takes_default == takes_default) return group;
    }
    std::vector<Shape> fields =
        topic_.is_debezium ? debezium::row_fields(schema.fields) : schema.fields;
    for (size_t i = 0; i < takes_default.size(); ++i) {
      if (!takes_default[i]) continue;
      std::erase_if(fields, [&](const Shape& field) {
        return equals_ignoring_case(field.name, state_.columns.defaults()[i].name);
      });
    }
    Group& group = groups_.emplace_back(Group{&schema, takes_default, std::move(fields)});
    if (schema.encoding == MessageSchema::Encoding::Json)
      group.json.emplace(state_.columns, group.described, state_.source.zone);
    return group;
  }

  Table stage_beside(const Schema& columns, Items items) const {
    BatchBuilder builder(columns);
    for (size_t column = 0; column < columns.size(); ++column) {
      const std::string& name = columns[column].name;
      const bool is_key = name.ends_with("_key");
      const bool is_time = name.ends_with("_timestamp");
      const bool is_offset = name.ends_with("_offset");
      for (const Item& item : items) {
        const Message& message = messages_[item.index];
        if ((is_key && !message.key) || (is_time && !message.time)) {
          builder.add_null(column);
        } else if (is_key) {
          builder.add_text(column, *message.key);
        } else {
          builder.add_integer(column, is_time     ? *message.time
                                      : is_offset ? message.offset
                                                  : message.partition);
        }
      }
    }
    for (size_t row = 0; row < items.size(); ++row) builder.end_row();
    FunctionStream rows(columns, [batch = std::optional(builder.take())]() mutable {
      return std::exchange(batch, {});
    });
    return session_.stage(rows);
  }

  Input input_for(const Statement& statement, const MessageSchema& schema, Items items) const {
    std::vector<std::string_view> bodies;
    for (const Item& item : items) bodies.push_back(item.body);
    Input input{File(session_.scratch_parent(), O_TMPFILE | O_RDWR)};
    const EngineInput file = write_for_engine(schema, bodies, input.bodies);
    input.from = session_.read_file(input.bodies.plain_path(), file.format, statement.structure());
    if (!statement.beside().empty()) {
      input.beside = stage_beside(statement.beside(), items);
      input.from += fmt::format(" AS bodies PASTE JOIN {} AS beside", input.beside.from);
    }
    input.settings =
        fmt::format(" SETTINGS {}{}{:d}", file.settings, kSettings, topic_.is_debezium);
    return input;
  }

  void take_rows(const Statement& statement, const Input& input, size_t count) {
    Decoded::Rows rows{statement.columns()};
    const RowStreamPtr stream =
        session_.stream(statement.rows(input.from) + input.settings, rows.schema);
    uint64_t found = 0;
    while (std::optional<Batch> batch = stream->next()) {
      found += batch->rows;
      rows.batches.push_back(std::move(*batch));
    }
    if (found != count) fail("it gives {}", count_of(found, "row"));
    if (count > 0) decoded_.rows.push_back(std::move(rows));
  }

  /// The engine fails on all for one. It can name those whose values do not fit, and halving finds
  /// one that it cannot parse.
  void decode(const Statement& statement, const MessageSchema& schema, Items items) {
    if (items.empty() || has_too_many_misfits()) return;
    if (statement.columns().empty()) {
      for (const Item& item : items) decoded_.misfits.push_back({item.index, "it has no fields"});
      return;
    }
    std::string reason;
    std::vector<Item> others(items.begin(), items.end());
    {
      const Input input = input_for(statement, schema, items);
      try {
        return take_rows(statement, input, items.size());
      } catch (const Error& error) {
        if (is_machines_fault(error)) throw;
        reason = without_advice(ParseFailure(error.what()).reason);
      }
      if (!std::exchange(is_known_to_run_, true))
        take_rows(statement, input_for(statement, schema, {}), 0);
      if (contains(reason, "throwIf")) drop_misfits(statement, input, others);
    }
    if (others.size() < items.size()) return decode(statement, schema, others);
    if (items.size() == 1) return decoded_.misfits.push_back({items[0].index, reason});
    decode(statement, schema, items.first(items.size() / 2));
    decode(statement, schema, items.subspan(items.size() / 2));
  }

  void drop_misfits(const Statement& statement, const Input& input, std::vector<Item>& items) {
    std::vector<TextRow> found;
    try {
      found = session_.texts(statement.misfits(input.from) + input.settings);
    } catch (const Error& error) {
      if (is_machines_fault(error)) throw;
    }
    for (const TextRow& row : found) {
      Item& item = items.at(std::stoull(row.at(0).value()));
      decoded_.misfits.push_back({std::exchange(item.index, SIZE_MAX), row.at(1).value()});
    }
    std::erase_if(items, [](const Item& item) { return item.index == SIZE_MAX; });
  }

  State& state_;
  const Topic& topic_;
  Engine& session_;
  std::span<const Message> messages_;
  std::list<Group> groups_;
  /// Whether the statement was run on no messages, to see that a failure is not its own.
  bool is_known_to_run_ = false;
  Decoded decoded_;
};

Decoder::Decoder(Engine& session, const DecodingRules& rules)
    : state_(std::make_unique<State>(session, rules)) {}
Decoder::~Decoder() = default;

Decoded Decoder::decode(Engine& session, std::span<const Message> messages) {
  return Chunk(*state_, session, messages).decode();
}

Schema Decoder::columns() const {
  Schema all = state_->columns.all();
  if (all.empty()) return all;
  for (const Shape& field : state_->added) all.push_back(state_->columns.added(field));
  return all;
}

std::string Decoder::memory() const { return state_->columns.memory(); }

}  // namespace dimsmith::kafka
