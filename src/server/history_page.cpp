#include "server/history_page.h"

#include <algorithm>

namespace dimsmith {
namespace {

Html shown_value(const std::optional<std::string>& value) {
  constexpr size_t kLongest = 1000;
  if (!value) return html("<i>NULL</i>");
  if (value->empty()) return html("<i>empty</i>");
  return html("<bdi>{}</bdi>{}", value->substr(0, kLongest),
              value->size() > kLongest ? html("<i>…</i>") : Html());
}

std::string version_span(const KeyVersion& version) {
  if (!version.start) return version.end ? "until " + format_time(*version.end) : "always";
  if (!version.end) return "since " + format_time(*version.start);
  return format_time(*version.start) + " to " + format_time(*version.end);
}

/// The versions side by side, each as wide as it lasted. Ends without a time get a margin.
Html version_strip(const std::vector<KeyVersion>& versions) {
  constexpr double kMargin = 10;
  Micros first = now();
  Micros last = first;
  for (const KeyVersion& version : versions) {
    first = std::min(first, version.start.value_or(version.end.value_or(first)));
    last = std::max(last, version.end.value_or(version.start.value_or(last)));
  }
  const auto place = [&](Micros time) {
    return kMargin + (100 - 2 * kMargin) * static_cast<double>(time - first) /
                         static_cast<double>(std::max<Micros>(last - first, 1));
  };
  Html shapes;
  for (const KeyVersion& version : versions) {
    const double left = version.start ? place(*version.start) : 0;
    const double width = std::max(0.4, (version.end ? place(*version.end) : 100) - left);
    shapes +=
        html(R"(<a href="#version-{0}" class="{1}"><title>Version {0}, {2}</title>)"
             R"(<rect x="{3:.2f}%" width="{4:.2f}%" height="30" rx="5"/>{5}</a>)",
             version.number, version.end ? "past" : "open", version_span(version), left, width,
             width < 5
                 ? Html()
                 : html(R"(<text x="{:.2f}%" y="19">{}</text>)", left + width / 2, version.number));
  }
  for (const Micros time : {first, last}) {
    std::string date;
    append_date(time, date);
    shapes += html(R"(<line x1="{0:.0f}%" x2="{0:.0f}%" y1="31" y2="37"/>)"
                   R"(<text class="date" x="{0:.0f}%" y="50">{1}</text>)",
                   place(time), date);
  }
  return html(R"(<div class="card"><svg class="strip" width="100%" height="54">{}</svg></div>)",
              shapes);
}

Html version_entry(const Strings& columns, const KeyVersion& version, const KeyVersion* before) {
  Html values;
  for (size_t i = 0; i < columns.size(); ++i) {
    Html value = shown_value(version.values[i]);
    if (before != nullptr && before->values[i] != version.values[i])
      value = html("<mark>{}</mark><del>{}</del>", value, shown_value(before->values[i]));
    values += html("<div><dt>{}</dt><dd>{}</dd></div>", columns[i], value);
  }
  return html(R"(<li class="card {0}" id="version-{1}"><div class="head"><div><h3>Version {1}</h3>)"
              R"(<p class="sub">{2} · technical key {3}</p></div>{4}</div><dl>{5}</dl></li>)",
              version.end ? "past" : "open", version.number, version_span(version),
              version.technical_key,
              version.end ? Html() : html(R"(<span class="badge fresh">current</span>)"), values);
}

Html version_timeline(const KeyHistory& history) {
  const std::vector<KeyVersion>& versions = history.versions;
  if (versions.empty()) return html(R"(<p class="card blank">No version has that key.</p>)");
  Html entries;
  for (size_t i = versions.size(); i-- > 0;) {
    const std::optional<Micros>& end = versions[i].end;
    if (end && (i + 1 == versions.size() || versions[i + 1].start > end))
      entries += html(R"(<li class="gap">Closed at {}</li>)", format_time(*end));
    entries += version_entry(history.columns, versions[i], i > 0 ? &versions[i - 1] : nullptr);
  }
  const std::string count = grouped_count(history.count, "version");
  return html(R"(<section><h2>{}</h2>{}<ol class="timeline">{}</ol></section>)",
              history.count > versions.size()
                  ? fmt::format("The last {} of {}", versions.size(), count)
                  : count,
              version_strip(versions), entries);
}

}  // namespace

std::string key_field(size_t part) { return fmt::format("key{}", part + 1); }

Html key_search(const TransformOutline& transform, const Strings& key) {
  Html fields;
  for (size_t i = 0; i < transform.key.size(); ++i) {
    fields += html(
        R"(<input type="search" name="{0}" value="{1}" placeholder="Find by {2}" aria-label="{2}">)",
        key_field(i), i < key.size() ? key[i] : "", transform.key[i]);
  }
  return html(R"(<form action="history" role="search"><input type="hidden" name="name" value="{}">)"
              "{}<button>Show versions</button></form>",
              transform.name, fields);
}

Html history_page(const Outline& outline, const TransformOutline& transform, const Strings& key,
                  const KeyHistory& history, const std::string& error) {
  return page_frame(
      transform.name, outline.name,
      html(
          R"(<div class="lookup"><a href="./#transform-{0}">← Overview</a><h1>{0}</h1>{1}{2}</div>{3})",
          transform.name, key_search(transform, key), error_line(error),
          error.empty() ? version_timeline(history) : Html()));
}

}  // namespace dimsmith
