#include "connectors/file/typed_file.h"

#include "base/error.h"
#include "connectors/file/checked_cast.h"
#include "connectors/file/declared_columns.h"
#include "connectors/file/text_file.h"
#include "connectors/file/unpack.h"
#include "data/chained_stream.h"
#include "engine/conversion.h"
#include "engine/sql.h"
#include "engine/zones.h"

namespace dimsmith {
namespace {

/// Parquet has no Tuple without names, so the fields of one are stored as `1`, `2` and so on.
std::string without_numbered_fields(std::string type) {
  for (int field = 1; contains(type, fmt::format("`{}` ", field)); ++field) {
    type = replace_all(type, fmt::format("`{}` ", field), "");
  }
  return type;
}

/// The file's columns; none if it has no bytes.
Schema describe(Engine& engine, const fs::path& file, const std::string& format) {
  Schema schema;
  if (std::error_code ignored; fs::is_empty(file, ignored)) return schema;
  try {
    for (const TextRow& row : engine.texts(
             fmt::format("DESCRIBE {} SETTINGS input_format_parquet_local_time_as_utc = 0, "
                         "input_format_parquet_enable_json_parsing = 0",
                         engine.read_file(file, format, "")))) {
      schema.push_back({*row.at(0), Type::parse(without_numbered_fields(*row.at(1)))});
      // Avro's null.
      if (schema.back().type.name == "Nothing")
        schema.back().type = Type::text().with_nullable(true);
    }
  } catch (const Error& error) {
    const std::string reason = ParseFailure(error.what()).reason;
    fail("it is cut short, or is not {} ({})", format, reason.substr(0, reason.find(" You can ")));
  }
  return schema;
}

/// Whether `stored` is how formats that lack the type `wanted` keep its bits.
bool holds_bits_of(const Type& stored, const Type& wanted) {
  const std::string& name = wanted.name;
  if (name == "IPv4") return stored.name == "UInt32";
  if (name == "IPv6" || name == "UUID" || name.ends_with("Int128")) {
    return stored.name == "FixedString(16)";
  }
  return name.ends_with("Int256") && stored.name == "FixedString(32)";
}

/// Only Parquet has timestamps that are no instants, and their type names no zone.
bool is_local_time(const Type& type, const std::string& format) {
  return format == "Parquet" && type.kind == Kind::DateTime && !contains(type.name, "'");
}

/// How to read the column called `alias`. This sets `stored` to the type to ask the engine for.
CastColumn cast_of(Type& stored, const std::string& alias, const Column& wanted,
                   const std::string& format, const Zone& zone) {
  const bool is_local = is_local_time(stored, format);
  const bool nullable = stored.nullable;
  if (is_local) stored = Type::date_time(stored.scale).with_nullable(nullable);
  if (format != "Native" && holds_bits_of(stored, wanted.type)) {
    stored = wanted.type.with_nullable(nullable);
  }
  CastColumn cast{alias, stored, wanted};
  if (stored.kind == Kind::Date && format != "Native") {
    // The engine refuses a date before 1900 or after 2299, but not its day number.
    stored = Type::integer(32).with_nullable(nullable);
    cast.from = Type::date().with_nullable(nullable);
    cast.value = date_of_day(alias);
  }
  if (wanted.type.kind != Kind::DateTime) return cast;
  if (is_local && !zone.is_utc()) cast.value = from_zone(alias, stored, zone);
  if (cast.from.kind == Kind::String || cast.from.kind == Kind::Date) {
    cast.value = as_utc_text(cast.value, wanted.type, zone);
    cast.from = Type::text().with_nullable(nullable);
  }
  return cast;
}

class TypedFiles {
 public:
  TypedFiles(Engine& engine, const std::vector<InputFile>& files, std::string format, Zone zone,
             const FileRules& rules)
      : engine_(engine),
        files_(files),
        format_(std::move(format)),
        zone_(std::move(zone)),
        rules_(rules),
        rows_left_(rules.max_rows) {
    for (const InputFile& file : files) with_context(file.name, [&] { take_columns(file); });
    if (wanted_.empty()) wanted_ = rules.declared;
  }

  const Schema& schema() const { return wanted_; }

  RowStreamPtr next_file() {
    while (next_ < files_.size() && rows_left_ > 0) {
      const InputFile& file = files_[next_++];
      if (RowStreamPtr rows = with_context(file.name, [&] { return read(file); })) return rows;
    }
    return nullptr;
  }

 private:
  Schema open(const InputFile& file) {
    if (&file != open_file_) {
      stored_ =
          describe(engine_, unpacked_.emplace(file, engine_.scratch_parent()).path(), format_);
      open_file_ = &file;
    }
    return stored_;
  }

  std::vector<size_t> positions_of(const Schema& stored) const {
    return match_files(names_of(stored), names_of(wanted_), first_name_, false);
  }

  /// An undeclared column gets a type that holds its values in all files.
  void take_columns(const InputFile& file) {
    Schema stored = open(file);
    if (stored.empty()) return;
    for (auto& [name, type] : stored) {
      if (is_local_time(type, format_))
        type = Type::date_time(type.scale).with_nullable(type.nullable);
    }
    if (wanted_.empty()) {
      first_name_ = file.name;
      const FileRules declared{.declared = rules_.declared, .for_table = rules_.for_table};
      for (const Column* match : match_declared(names_of(stored), declared, false)) {
        is_declared_.push_back(match != nullptr);
        wanted_.push_back(match != nullptr ? *match : stored[wanted_.size()]);
      }
    }
    const std::vector<size_t> positions = positions_of(stored);
    for (size_t i = 0; i < stored.size(); ++i) {
      if (is_declared_[positions[i]]) continue;
      Type& type = wanted_[positions[i]].type;
      if (!same_family(type, stored[i].type)) {
        fail("column '{}' is {}, but {} in {}; declare its type", stored[i].name,
             stored[i].type.name, type.name, first_name_);
      }
      type = widest(type, stored[i].type);
    }
  }

  RowStreamPtr read(const InputFile& file) {
    Schema stored = open(file);
    if (stored.empty()) return nullptr;
    const std::vector<size_t> positions = positions_of(stored);
    std::vector<CastColumn> casts(stored.size());
    Strings aliases;
    for (size_t i = 0; i < stored.size(); ++i) {
      aliases.push_back(fmt::format("c{}", i));
      casts[positions[i]] =
          cast_of(stored[i].type, aliases[i], wanted_[positions[i]], format_, zone_);
    }
    std::string select =
        "SELECT * FROM " + engine_.read_file(unpacked_->path(), format_, sql::structure(stored));
    if (rules_.max_rows != UINT64_MAX) {
      select += fmt::format(" LIMIT {}", rows_left_);
      rows_left_ -= engine_.count(select);
    }
    const auto locate = [&file](uint64_t row) { return fmt::format("{}: row {}", file.name, row); };
    return checked_cast(engine_,
                        {fmt::format("({}) AS stored({})", select, join(aliases)),
                         "rowNumberInAllBlocks() + 1", locate, file.name},
                        std::move(casts), rules_.rejects);
  }

  Engine& engine_;
  const std::vector<InputFile>& files_;
  std::string format_;
  Zone zone_;
  const FileRules& rules_;
  uint64_t rows_left_;

  Schema wanted_;
  std::vector<bool> is_declared_;
  std::string first_name_;
  size_t next_ = 0;
  const InputFile* open_file_ = nullptr;
  std::optional<UnpackedFile> unpacked_;
  Schema stored_;
};

}  // namespace

void stream_typed_files(Engine& engine, const std::vector<InputFile>& files,
                        const std::string& format, const Zone& zone, const FileRules& rules,
                        const ConsumeRows& consume) {
  TypedFiles typed(engine, files,
                   format == "avro"     ? "Avro"
                   : format == "native" ? "Native"
                                        : "Parquet",
                   zone, rules);
  ChainedStream rows(typed.schema(), [&] { return typed.next_file(); });
  consume(rows);
}

}  // namespace dimsmith
