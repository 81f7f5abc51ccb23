#include "server/overview_page.h"

#include <algorithm>

#include "base/secrets.h"
#include "engine/sql.h"
#include "project/variables.h"
#include "server/diagram.h"
#include "server/history_page.h"
#include "server/load_chart.h"

namespace dimsmith {
namespace {

Html badge(Health health, const std::string& word) {
  return html(R"(<span class="badge {}">{}</span>)", health_word(health), word);
}

Html page_section(const char* title, const char* style, const Html& content) {
  if (content.empty()) return {};
  return html(R"(<section><h2>{}</h2><div class="{}">{}</div></section>)", title, style, content);
}

Html card_fact(const char* name, const Html& value) {
  return html("<div><dt>{}</dt><dd>{}</dd></div>", name, value);
}

Html card_fact(const char* name, const std::string& value) {
  return card_fact(name, html("{}", value));
}

Html status_card(const char* kind, const std::string& name, const std::string& subtitle,
                 const Html& badges, const Html& content) {
  return html(R"(<article class="card" id="{0}-{1}"><div class="head"><div><h3>{1}</h3>)"
              R"(<p class="sub">{2}</p></div>{3}</div>{4}</article>)",
              kind, name, subtitle, badges, content);
}

Html badges_of(const Standing& standing) {
  Html badges = standing.record.is_running ? badge(Health::Unknown, "running") : Html();
  return badges +=
         badge(standing.health,
               standing.health == Health::Unknown ? "not run" : health_word(standing.health));
}

Health health_of(const ScheduleState& state) {
  if (state.is_failing()) return Health::Failed;
  return state.outcome == "ok" ? Health::Fresh : Health::Unknown;
}

/// The headline, and what needs attention, the failures first.
class Glance {
 public:
  void add(const char* kind, const std::string& name, Health health, const std::string& reason,
           Micros last_success) {
    ++counts_[health];
    if (health != Health::Failed && health != Health::Stale) return;
    rows_[health] += html(
        R"(<li class="{0}">{1}<div><p><a href="#{2}-{3}">{3}</a> <span class="sub">{2} · last success: {4})"
        R"(</span></p><p class="reason">{5}</p></div></li>)",
        health_word(health), badge(health, health_word(health)), kind, name,
        relative_time(last_success), reason);
  }

  void add(const char* kind, const std::string& name, const Standing& standing) {
    add(kind, name, standing.health, standing.reason, standing.record.last_success);
  }

  void add_problem(const std::string& problem) {
    ++counts_[Health::Failed];
    rows_[Health::Failed] +=
        html(R"(<li class="failed">{}<div><p>The project's files cannot be read, so this )"
             R"(page shows them as they last were.</p><p class="reason">{}</p></div></li>)",
             badge(Health::Failed, "failed"), problem);
  }

  std::string headline() {
    Strings parts;
    for (const Health health : {Health::Failed, Health::Stale}) {
      if (counts_[health] > 0)
        parts.push_back(fmt::format("{} {}", counts_[health], health_word(health)));
    }
    if (!parts.empty()) return join(parts);
    return counts_[Health::Fresh] > 0 ? "Everything is fresh" : "Nothing has run yet";
  }

  Html render() {
    Html tiles;
    Health worst = Health::Unknown;
    for (const Health health : {Health::Fresh, Health::Stale, Health::Failed}) {
      if (counts_[health] > 0) worst = health;
      tiles += html(R"(<li class="{}"><b>{}</b>{}</li>)",
                    health_word(counts_[health] > 0 ? health : Health::Unknown), counts_[health],
                    health_word(health));
    }
    Html rows = rows_[Health::Failed];
    rows += rows_[Health::Stale];
    return html(R"(<div class="glance"><h1 class="{}">{}</h1><ul class="tiles">{}</ul></div>{})",
                health_word(worst), headline(), tiles,
                rows.empty() ? rows : html(R"(<ul class="card attention">{}</ul>)", rows));
  }

 private:
  std::map<Health, size_t> counts_;
  std::map<Health, Html> rows_;
};

Html transform_card(const TransformOutline& transform, const Standing& standing) {
  const JournalEntry* last = standing.record.last_good();
  Html facts = card_fact("Loaded", relative_time(standing.record.last_success));
  if (last != nullptr) {
    facts += card_fact("Rows read", grouped_digits(last->rows));
    facts += card_fact("Took", readable_span(last->seconds));
  }
  return status_card("transform", transform.name, transform.target, badges_of(standing),
                     html("<dl>{}</dl>{}{}{}", facts, load_chart(standing.record.recent),
                          last != nullptr ? change_legend(*last) : Html(),
                          transform.key.empty() ? Html() : key_search(transform, {})));
}

std::string column_in_sql(const Column& column) {
  const bool plain = !column.name.empty() &&
                     std::isdigit(static_cast<unsigned char>(column.name[0])) == 0 &&
                     std::ranges::all_of(column.name, is_word_character);
  return plain ? column.name : sql::name(column.name);
}

std::string lookup_line(const Definition& definition) {
  std::string key = join(spell_each(definition.key, column_in_sql));
  if (definition.layout.complex_key) key = "tuple(" + key + ")";
  if (!definition.range.empty()) {
    const Type& type = definition.range.front().type;
    key += type.kind == Kind::Date ? ", today()" : type.is_time() ? ", now()" : ", point";
  }
  if (definition.attributes.empty())
    return fmt::format("dictHas({}, {})", sql::text(definition.name), key);
  return fmt::format("dictGet({}, {}, {})", sql::text(definition.name),
                     sql::text(definition.attributes.back().name), key);
}

Html server_states(const std::string& dictionary, const DictionaryStanding& standing) {
  if (standing.servers.empty()) return {};
  Html rows;
  for (const ServerState& each : standing.servers) {
    rows += html("<li><span>{}</span>{}{}</li>", each.server, badge(each.health, each.state),
                 error_line(each.error));
  }
  return html(
      R"(<div class="servers"><p class="sub">{0} <a href="./?ask={1}#dictionary-{1}">Ask now</a></p>)"
      "{2}<ul>{3}</ul></div>",
      standing.servers_were_asked ? "Servers, as they just answered"
                                  : "Servers, at the last publish",
      dictionary, error_line(standing.asking_error), rows);
}

Html dictionary_card(const DictionaryOutline& dictionary, const DictionaryStanding& standing) {
  Html facts = card_fact("Published", relative_time(standing.record.last_success));
  Html lookup;
  if (standing.snapshot && standing.definition) {
    facts += card_fact("Rows", grouped_digits(standing.snapshot->rows));
    facts += card_fact("Size", readable_bytes(standing.snapshot->bytes));
    facts += card_fact("Layout", join(standing.layouts));
    lookup = html(R"(<code class="copy" tabindex="0" title="One click selects it">{}</code>)",
                  lookup_line(*standing.definition));
  }
  return status_card(
      "dictionary", dictionary.name, dictionary.source ? "from " + dictionary.source->name : "",
      badges_of(standing),
      html("<dl>{}</dl>{}{}", facts, server_states(dictionary.name, standing), lookup));
}

Html schedule_card(const std::string& name, const ScheduleState& state) {
  Html facts = card_fact("Last due", relative_time(state.last_firing));
  facts += card_fact("Next", relative_time(state.next_firing));
  if (state.attempt > 1) facts += card_fact("Attempt", std::to_string(state.attempt));
  return status_card("schedule", name, "schedule",
                     badge(health_of(state), state.outcome.empty() ? "waiting" : state.outcome),
                     html("<dl>{}</dl>", facts));
}

Html job_card(const std::string& name, const Standing& standing) {
  Html facts = card_fact("Succeeded", relative_time(standing.record.last_success));
  if (const JournalEntry* last = standing.record.last_good())
    facts += card_fact("Took", readable_span(last->seconds));
  return status_card("job", name, "job", badges_of(standing), html("<dl>{}</dl>", facts));
}

}  // namespace

Html overview_page(const Outline& outline, const Standings& standings) {
  Glance glance;
  if (!outline.problem.empty()) glance.add_problem(outline.problem);
  Html dimensions;
  Html others;
  for (const TransformOutline& transform : outline.transforms) {
    const Standing& standing = standings.transforms.at(transform.name);
    glance.add("transform", transform.name, standing);
    (transform.key.empty() ? others : dimensions) += transform_card(transform, standing);
  }
  Html dictionaries;
  for (const DictionaryOutline& dictionary : outline.dictionaries) {
    const DictionaryStanding& standing = standings.dictionaries.at(dictionary.name);
    glance.add("dictionary", dictionary.name, standing);
    dictionaries += dictionary_card(dictionary, standing);
  }
  Html jobs;
  for (const auto& [name, standing] : standings.jobs) {
    glance.add("job", name, standing);
    jobs += job_card(name, standing);
  }
  Html schedules;
  for (const auto& [name, state] : standings.schedules) {
    glance.add("schedule", name, health_of(state), redact(state.error), state.last_success);
    schedules += schedule_card(name, state);
  }
  Html content = glance.render();
  if (!outline.transforms.empty() || !outline.dictionaries.empty())
    content += page_section("Data flow", "card scrolls", flow_diagram(outline, standings));
  content += page_section("Dimensions", "cards", dimensions);
  content += page_section("Dictionaries", "cards wide", dictionaries);
  content += page_section("Other transforms", "cards", others);
  content += page_section("Schedules", "cards wide", schedules);
  content += page_section("Jobs", "cards", jobs);
  return page_frame(glance.headline(), outline.name, content);
}

}  // namespace dimsmith
