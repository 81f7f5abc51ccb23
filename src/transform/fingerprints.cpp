#include "transform/fingerprints.h"

#include <map>

#include <fmt/core.h>

#include "engine/conversion.h"
#include "engine/sql.h"

namespace dimsmith {
namespace {

const std::string kIncomingSoundness = "toUInt8(if(suspect, 3, 1))";

Strings key_names(const Fingerprinter& prints) {
  Strings key = names_of(prints.schema());
  key.pop_back();
  return key;
}

}  // namespace

Fingerprinter::Fingerprinter(const Layout& layout, const Strings& carriers) : layout_(layout) {
  std::map<std::string, Group> by_source;
  for (const Field& field : layout.fields) {
    if (field.is_key || field.on_change == OnChange::Ignore) continue;
    // A group has no way to say that a value is suspect, and an outer join makes up no NULL array.
    const bool may_group = !carriers.empty() && !carriers[field.position].empty() &&
                           field.selected.is_plain() &&
                           convert("", field.selected, field.after.type).lossy.empty();
    may_group ? by_source[carriers[field.position]].push_back(field)
              : ungrouped_.push_back(field.alias);
  }
  for (auto& [source, group] : by_source) groups_.push_back(std::move(group));
}

Schema Fingerprinter::schema() const {
  Schema schema;
  for (const Field& field : layout_.key) {
    schema.push_back({"k" + field.alias, field.after.type.with_nullable(false)});
  }
  schema.push_back({"hash", Type::integer(64, false)});
  return schema;
}

std::string Fingerprinter::recipe() const {
  std::string text = fmt::format("{} {} {}\n", layout_.table.zone.name(), layout_.end.after.name,
                                 select("", "", group_hashes()));
  for (const Field& field : layout_.fields) {
    text += fmt::format("{} {}\n", sql::name(field.after.name), field.after.type.name);
  }
  return text;
}

Strings Fingerprinter::group_hashes() const {
  return spell_each(groups_, [](const Group& group) { return short_hash(aliases_of(group)); });
}

std::string Fingerprinter::select(const std::string& rows, const std::string& soundness,
                                  const Strings& group_hashes) const {
  Strings compared = {soundness};
  compared.insert(compared.end(), group_hashes.begin(), group_hashes.end());
  compared.insert(compared.end(), ungrouped_.begin(), ungrouped_.end());
  Strings values = spell_each(layout_.key, [](const Field& field) {
    return fmt::format("assumeNotNull({0}) AS k{0}", field.alias);
  });
  return fmt::format("SELECT {}, {} AS hash FROM ({})", join(values), short_hash(compared), rows);
}

std::string Fingerprinter::of(const Incoming& incoming) const {
  return select(incoming.select(), kIncomingSoundness, group_hashes());
}

std::string Fingerprinter::of(const StoredRows& open_versions) const {
  return select(open_versions.select, flag_state(layout_), group_hashes());
}

Table Fingerprinter::of(PendingRows& rows) const {
  std::vector<PendingRows::Digest> digests;
  Strings grouped;
  Strings hashes;
  for (const Group& group : groups_) {
    PendingRows::Digest& digest = digests.emplace_back();
    for (const Field& field : group) {
      digest.positions.push_back(field.position);
      grouped.push_back(field.alias);
    }
    digest.value = [&group](Strings columns) {
      for (size_t i = 0; i < group.size(); ++i)
        columns[i] = stored_form(columns[i], group[i].selected, group[i]);
      return short_hash(columns);
    };
    const Strings nulls = spell_each(group, [](const Field& f) { return null_of(f.after.type); });
    hashes.push_back(fmt::format("ifNull({}, {})", group.front().alias, short_hash(nulls)));
  }
  return rows.digested(
      digests,
      [&](const Table& table) {
        return select(Incoming(layout_, table).select(grouped), kIncomingSoundness, hashes);
      },
      schema());
}

Table touched_keys(Engine& engine, const Fingerprinter& prints, const Table& incoming,
                   const Table& baseline, bool with_missing) {
  // One sum for each key is much quicker than several. It is 1 only if each side has one row, and
  // their hashes are equal.
  const std::string key = join(key_names(prints));
  const std::string both = fmt::format(
      "SELECT {0}, toUInt64(hash + 1) AS term, 1 AS is_incoming FROM {1} "
      "UNION ALL SELECT {0}, toUInt64(-hash), 0 FROM {2}",
      key, incoming.from, baseline.from);
  return engine.materialize_by_key(both, key, [&](const std::string& share) {
    return fmt::format("SELECT {0} FROM {1} GROUP BY {0} HAVING sum(term) != 1{2}", key, share,
                       with_missing ? "" : " AND max(is_incoming)");
  });
}

bool agree(Engine& engine, const Fingerprinter& prints, const Table& all, const std::string& keys,
           const Incoming& touched) {
  const std::vector<TextRow> sums =
      engine.texts(fmt::format("SELECT count(), sum(cityHash64(*)) FROM {} WHERE ({}) IN ({}) "
                               "UNION ALL SELECT count(), sum(cityHash64(*)) FROM ({})",
                               all.from, join(key_names(prints)), keys, prints.of(touched)));
  return sums.at(0) == sums.at(1);
}

}  // namespace dimsmith
