#include "convert/kettle/select_writer.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/error.h"
#include "convert/kettle/sql_functions.h"
#include "convert/new_project.h"
#include "data/schema.h"
#include "engine/sql.h"
#include "project/variables.h"

namespace dimsmith::kettle {
namespace {

using NodeKind = Plan::Node::Kind;
/// How often each column is named.
using Uses = std::map<size_t, size_t>;

constexpr size_t kWidth = 92;
constexpr size_t kShort = 40;
constexpr size_t kMostSelects = 500;

bool is_keyword(const std::string& name) {
  static const Strings keywords = split(
      "all and anti any array as asc asof between by case cast cross cube desc distinct div else "
      "end except exists false final format from full global group having ilike in inf infinity "
      "inner intersect interval into is join left like limit mod nan not null offset on or order "
      "over paste prewhere qualify regexp right rollup sample select semi settings then top true "
      "union using when where window with",
      ' ');
  return has(keywords, to_lower(name));
}

std::string identifier(const std::string& name) {
  const bool is_plain = is_variable_name(name) && std::isdigit(name[0]) == 0 && !is_keyword(name);
  return is_plain ? name : replace_all(sql::name(name), "${", "\\x24{");
}

std::string unused_name(const std::string& wish, const Strings& taken) {
  std::string name = wish;
  const auto is_same = [&](const std::string& other) { return equals_ignoring_case(name, other); };
  for (int number = 2; std::ranges::any_of(taken, is_same); ++number) {
    name = fmt::format("{}{}{}", wish, wish.size() == 1 ? "" : "_", number);
  }
  return name;
}

std::string indented(std::string_view text, std::string_view margin) {
  return replace_all(text, "\n", fmt::format("\n{}", margin));
}

/// Columns share lines; an expression has its own unless all fit on one.
std::string select_list(const Strings& items) {
  std::string line = "SELECT " + join(items);
  if (line.size() <= kWidth && !contains(line, "\n")) return line;
  std::string text = "SELECT";
  size_t column = kWidth;
  for (const std::string& item : items) {
    const bool is_alone = item.find_first_of(" (") != std::string::npos;
    if (is_alone || column + item.size() > kWidth) {
      text += "\n ";
      column = 0;
    }
    text += " " + indented(item, "  ") + (&item == &items.back() ? "" : ",");
    column += is_alone ? kWidth : item.size() + 2;
  }
  return text;
}

struct Cte {
  size_t node = 0;
  std::string name;
  std::string sql;
};

/// A source or CTE, as one SELECT reads it.
struct Relation {
  std::string name;
  std::map<size_t, std::string> columns;  ///< Their names in it.
  Strings except;                         ///< What its `*` leaves out.

  std::string alias;
  bool is_qualified = false;
};

/// The nodes that one SELECT covers.
struct Block {
  Uses uses;
  std::map<size_t, std::string> aliases;  ///< Of the computed columns that are outputs.
  std::set<size_t> in_joins;              ///< Columns that an ON names.
  Strings output_names;
  std::vector<size_t> filters;
  std::vector<size_t> joins;
  std::optional<size_t> last;  ///< A KeepOne or a Group.
  bool has_window = false;
  bool is_sealed = false;  ///< Nothing further down may be part of it.
  std::map<size_t, Relation> joined;
  Relation from;

  bool is_projection() const { return filters.empty() && joins.empty() && !last && !has_window; }
};

class SelectWriter {
 public:
  explicit SelectWriter(const Plan& plan) : plan_(plan) {
    for (size_t i = 0; i < plan.columns.size(); ++i) made_by_[plan.columns[i].home].push_back(i);
  }

  std::vector<Tag> write(size_t node, const std::vector<Output>& outputs) {
    std::string sql = select(node, outputs);
    std::ranges::stable_sort(ctes_, {}, &Cte::node);
    Strings ctes = spell_each(ctes_, [](const Cte& cte) {
      return fmt::format("{} AS (\n  {}\n)", cte.name, indented(cte.sql, "  "));
    });
    const Strings functions = functions_called_in(join(ctes) + sql);
    ctes.insert(ctes.begin(), functions.begin(), functions.end());
    if (!ctes.empty()) sql = fmt::format("WITH {}\n{}", join(ctes, ",\n"), sql);
    std::vector<Tag> tags;
    for (const auto& [at, source] : sources_) {
      for (const Tag& variable : plan_.nodes[at].variables) {
        if (std::ranges::count(tags, variable) == 0) tags.push_back(variable);
      }
    }
    for (const auto& [at, source] : sources_) tags.push_back(source);
    if (sources_.size() != 1 || sql != "SELECT *\nFROM " + tags.back().get("name")) {
      tags.push_back({.name = "select", .text = sql});
    }
    return tags;
  }

 private:
  const Plan::Column& column(size_t id) const { return plan_.columns[id]; }

  static void count(Uses& uses, std::string_view sql) {
    for (const size_t id : marks_in(sql)) ++uses[id];
  }

  std::vector<size_t> used_of(size_t node, const Uses& uses) {
    std::vector<size_t> used = made_by_[node];
    std::erase_if(used, [&](size_t id) { return !uses.contains(id); });
    return used;
  }

  /// The first node from there on that changes the rows, or makes a column that is used.
  size_t skip_idle(size_t at, const Uses& uses) {
    for (;; at = plan_.nodes[at].inputs[0]) {
      if (!plan_.nodes[at].only_adds_columns() || !used_of(at, uses).empty()) return at;
    }
  }

  /// Whether a join has to find a used column in whichever side has it.
  bool is_loose(size_t at, const Uses& uses) {
    return std::ranges::any_of(used_of(at, uses),
                               [&](size_t id) { return column(id).sql.empty(); });
  }

  bool fits(size_t at, const Block& block) {
    const std::vector<size_t> used = used_of(at, block.uses);
    switch (plan_.nodes[at].kind) {
      case NodeKind::Define: {
        const std::string& sql = column(used[0]).sql[0];
        if (marks_in(sql).empty() && sql.size() <= kShort) return true;
        if (block.in_joins.contains(used[0])) return false;
        return block.aliases.contains(used[0]) || block.uses.at(used[0]) == 1 ||
               (sql.size() <= kShort && marks_in(sql).size() == 1);
      }
      case NodeKind::Window:
      case NodeKind::KeepOne:
      case NodeKind::Group: return block.is_projection();
      case NodeKind::Join:
        return !is_loose(at, block.uses) ||
               (block.joins.empty() && std::ranges::none_of(used, [&](size_t id) {
                  return column(id).sql.empty() && has(block.output_names, column(id).name);
                }));
      default: return true;
    }
  }

  void absorb(size_t at, Block& block) {
    const Plan::Node& node = plan_.nodes[at];
    count(block.uses, node.sql);
    count(block.uses, join(node.keys));
    if (node.kind == NodeKind::Filter) block.filters.insert(block.filters.begin(), at);
    if (node.kind == NodeKind::KeepOne || node.kind == NodeKind::Group) block.last = at;
    if (node.kind == NodeKind::Window) block.has_window = true;
    if (node.kind == NodeKind::Join) return absorb_join(at, block);
    for (const size_t id : used_of(at, block.uses)) {
      const size_t times = block.aliases.contains(id) ? 1 : block.uses[id];
      for (const size_t inner : marks_in(column(id).sql[0])) block.uses[inner] += times;
    }
  }

  void absorb_join(size_t at, Block& block) {
    const Plan::Node& node = plan_.nodes[at];
    const bool loose = is_loose(at, block.uses);
    Uses right;
    for (const size_t id : used_of(at, block.uses)) count(right, join(column(id).sql));
    if (loose) {
      count(block.uses, node.stars[0]);
      count(right, node.stars[1]);
    }
    for (const size_t id : marks_in(node.sql)) block.in_joins.insert(id);
    block.joins.insert(block.joins.begin(), at);
    block.is_sealed = loose || node.join == Plan::Join::Right || node.join == Plan::Join::Full;
    block.joined[at] = relation_for(node.inputs[1], right, true);
  }

  std::string claim(const std::string& wish) {
    const std::string name = plain_name(wish, "step");
    return names_.emplace_back(unused_name(is_keyword(name) ? name + "_rows" : name, names_));
  }

  Relation read_source(size_t at, const Uses& wanted) {
    const Plan::Node& node = plan_.nodes[at];
    Relation relation{.name = node.sql};
    for (const auto& [id, times] : wanted) {
      relation.columns[id] = column(id).name;
      if (column(id).name == "*") relation.except = column(id).except;
    }
    if (!node.sql.empty()) return relation;
    auto found = std::ranges::find_if(sources_, [&](const auto& each) {
      const Plan::Node& other = plan_.nodes[each.first];
      return other.source == node.source && other.variables == node.variables;
    });
    if (found == sources_.end()) {
      found = sources_.emplace(at, node.source).first;
      auto& attributes = found->second.attributes;
      attributes.insert(attributes.begin(), {"name", claim(node.name)});
    }
    Tag& tag = found->second;
    for (const auto& [id, name] : relation.columns) {
      if (name == Plan::kRowNumber) tag.set("row-number", name);
      if (column(id).may_be_text && tag.get("transform").empty()) tag.set("empty", "null");
    }
    if (!tag.get("row-number").empty()) relation.except.emplace_back(Plan::kRowNumber);
    relation.name = tag.get("name");
    return relation;
  }

  Relation relation_for(size_t node, const Uses& wanted, bool is_joined) {
    const size_t at = skip_idle(node, wanted);
    const bool hides_columns = std::ranges::any_of(
        wanted, [&](const auto& use) { return !column(use.first).except.empty(); });
    if (plan_.nodes[at].kind == NodeKind::Source && !(is_joined && hides_columns)) {
      return read_source(at, wanted);
    }
    const bool has_star =
        std::ranges::any_of(wanted, [&](const auto& use) { return column(use.first).name == "*"; });
    Relation relation;
    std::vector<Output> outputs;
    Strings taken;
    for (const auto& [id, times] : wanted) {
      std::string name = column(id).name;
      if (name != "*") name = taken.emplace_back(unused_name(has_star ? "_" + name : name, taken));
      relation.columns[id] = name;
      outputs.push_back({name, mark_of(id)});
    }
    relation.except = taken;
    const std::string sql =
        plan_.nodes[at].kind == NodeKind::Union ? union_of(at, outputs) : select(at, outputs);
    auto found = std::ranges::find(ctes_, sql, &Cte::sql);
    if (found == ctes_.end()) found = ctes_.insert(found, {at, claim(plan_.nodes[at].name), sql});
    relation.name = found->name;
    return relation;
  }

  std::string union_of(size_t at, std::vector<Output> outputs) {
    const std::vector<Output> own = outputs;
    Strings branches;
    for (const size_t input : plan_.nodes[at].inputs) {
      for (size_t i = 0; i < outputs.size(); ++i) {
        outputs[i].sql = column(marks_in(own[i].sql)[0]).sql[branches.size()];
      }
      branches.push_back(select(input, outputs));
    }
    return join(branches, "\nUNION ALL\n");
  }

  static std::string spell_in(Relation& relation, size_t id, const Block& block) {
    const std::string& name = relation.columns.at(id);
    // An alias hides a column of its name, everywhere in the SELECT.
    const bool qualifies = !block.joins.empty() || has(block.output_names, name);
    relation.is_qualified = relation.is_qualified || qualifies;
    const std::string prefix = qualifies ? relation.alias + "." : "";
    if (name != "*") return prefix + identifier(name);
    if (relation.except.empty()) return prefix + "*";
    // A name in another letter case must not go unnoticed.
    return fmt::format("{}* EXCEPT STRICT ({})", prefix,
                       join(spell_each(relation.except, identifier)));
  }

  std::string spell(size_t id, Block& block, bool uses_aliases) {
    if (block.from.columns.contains(id)) return spell_in(block.from, id, block);
    const Plan::Column& own = column(id);
    if (block.joined.contains(own.home)) {
      Relation& right = block.joined.at(own.home);
      if (!own.sql.empty()) return spell_in(right, marks_in(own.sql[0])[0], block);
      if (own.name != "*") return identifier(own.name);
      const Strings& stars = plan_.nodes[own.home].stars;
      return expand(stars[0], block) + ", " + spell_in(right, marks_in(stars[1])[0], block);
    }
    if (uses_aliases && block.aliases.contains(id)) return identifier(block.aliases.at(id));
    return expand(own.sql[0], block, uses_aliases);
  }

  std::string expand(std::string_view sql, Block& block, bool uses_aliases = true) {
    std::string text;
    size_t at = 0;
    for (const size_t id : marks_in(sql)) {
      const size_t start = sql.find(kMarkStart, at);
      text += sql.substr(at, start - at);
      at = sql.find(kMarkEnd, start) + 1;
      const bool is_whole = (text.empty() || text.ends_with('(') || text.ends_with(", ")) &&
                            (at == sql.size() || sql[at] == ')' || sql[at] == ',');
      const std::string spelled = spell(id, block, uses_aliases);
      text += is_whole ? spelled : operand(spelled);
    }
    return text.append(sql.substr(at));
  }

  /// Gives the node that the block reads.
  size_t gather(size_t node, const std::vector<Output>& outputs, Block& block) {
    for (const auto& [name, sql] : outputs) {
      count(block.uses, sql);
      const Plan::Column* own = is_mark(sql) ? &column(marks_in(sql)[0]) : nullptr;
      const NodeKind kind = own == nullptr ? NodeKind::Define : plan_.nodes[own->home].kind;
      const bool is_computed =
          kind == NodeKind::Define || kind == NodeKind::Window || kind == NodeKind::Group;
      if (own != nullptr && is_computed && kind != NodeKind::Group) {
        block.aliases.emplace(marks_in(sql)[0], name);
      }
      if (is_computed || own->name != name) block.output_names.push_back(name);
    }
    size_t at = skip_idle(node, block.uses);
    while (!block.is_sealed) {
      const NodeKind kind = plan_.nodes[at].kind;
      if (kind == NodeKind::Source || kind == NodeKind::Union || !fits(at, block)) break;
      absorb(at, block);

      at = skip_idle(plan_.nodes[at].inputs[0], block.uses);
    }
    return at;
  }

  void name_relations(Block& block, const std::vector<Output>& outputs) const {
    Strings taken = names_of(outputs);
    std::vector<Relation*> relations = {&block.from};
    for (auto& [at, relation] : block.joined) relations.push_back(&relation);
    for (const Relation* relation : relations) {
      for (const auto& [id, name] : relation->columns) taken.push_back(name);
    }
    for (Relation* relation : relations) {
      relation->alias = taken.emplace_back(unused_name(relation->name.substr(0, 1), taken));
    }
    // A column that only passes through under its own name hides nothing.
    block.output_names.clear();
    for (const auto& [name, sql] : outputs) {
      const auto found = block.from.columns.find(is_mark(sql) ? marks_in(sql)[0] : SIZE_MAX);
      if (found == block.from.columns.end() || found->second != name) {
        block.output_names.push_back(name);
      }
    }
  }

  Strings items_of(const std::vector<Output>& outputs, Block& block) {
    Strings items;
    for (const auto& [name, sql] : outputs) {
      const size_t id = is_mark(sql) ? marks_in(sql)[0] : SIZE_MAX;
      const bool defines = block.aliases.contains(id) && block.aliases.at(id) == name &&
                           !block.from.columns.contains(id);
      const std::string value = expand(defines ? column(id).sql[0] : sql, block);

      const bool is_named =
          name == "*" || value == identifier(name) || is_own_name(value, name, block);
      items.push_back(is_named ? value : value + " AS " + identifier(name));
    }
    return items.empty() ? Strings{"1"} : items;
  }

  /// The engine names a column `t.c` if two tables have it, which only the outermost SELECT undoes.
  bool is_own_name(const std::string& value, const std::string& name, const Block& block) const {
    const size_t dot = value.find('.');
    if (dot == std::string::npos || value.substr(dot + 1) != identifier(name)) return false;
    if (!is_variable_name(value.substr(0, dot))) return false;
    return depth_ == 1 || (block.joins.size() <= 1 && value.substr(0, dot) == block.from.alias);
  }

  std::string clauses_of(Block& block) {
    static const Strings joins = {"JOIN",       "LEFT JOIN", "RIGHT JOIN",   "FULL JOIN",
                                  "CROSS JOIN", "LEFT JOIN", "LEFT ANY JOIN"};
    std::string text;
    for (const size_t at : block.joins) {
      const Plan::Node& node = plan_.nodes[at];
      const Relation& right = block.joined.at(at);
      text +=
          fmt::format("\n{} {} {}", joins[static_cast<size_t>(node.join)], right.name, right.alias);
      if (!node.sql.empty()) text += " ON " + expand(node.sql, block, false);
    }
    for (const size_t at : block.filters) {
      const std::string condition = expand(plan_.nodes[at].sql, block);
      const bool is_enclosed = block.filters.size() > 1 && contains(condition, " OR ");
      text += at == block.filters[0] ? "\nWHERE " : "\n  AND ";
      text += is_enclosed ? operand(condition) : condition;
    }
    if (!block.last) return text;
    const Plan::Node& last = plan_.nodes[*block.last];
    const std::string keys = expand(join(last.keys), block);
    if (last.kind == NodeKind::Group) return keys.empty() ? text : text + "\nGROUP BY " + keys;
    if (!last.sql.empty()) text += "\nORDER BY " + expand(last.sql, block);
    return text + "\nLIMIT 1" + (keys.empty() ? "" : " BY " + keys);
  }

  std::string select(size_t node, const std::vector<Output>& outputs) {
    if (++selects_ > kMostSelects) fail("its SQL would need more than {} SELECTs", kMostSelects);
    ++depth_;
    Block block;
    const size_t below = gather(node, outputs, block);
    Uses wanted = block.uses;
    std::erase_if(wanted, [&](const auto& use) { return column(use.first).home > below; });
    block.from = relation_for(below, wanted, block.is_sealed);
    name_relations(block, outputs);
    const std::string list = select_list(items_of(outputs, block));
    const std::string clauses = clauses_of(block);
    --depth_;
    const bool has_alias = block.from.is_qualified || !block.joins.empty();
    return fmt::format("{}\nFROM {}{}{}", list, block.from.name,
                       has_alias ? " " + block.from.alias : "", clauses);
  }

  const Plan& plan_;
  std::map<size_t, std::vector<size_t>> made_by_;

  std::map<size_t, Tag> sources_;
  std::vector<Cte> ctes_;
  Strings names_;
  size_t selects_ = 0;
  size_t depth_ = 0;
};

}  // namespace

std::vector<Tag> write_select(const Plan& plan, size_t node, const std::vector<Output>& outputs) {
  return SelectWriter(plan).write(node, outputs);
}

}  // namespace dimsmith::kettle
