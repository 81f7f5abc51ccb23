#include "project/attributes.h"

#include <algorithm>
#include <set>

#include "base/secrets.h"
#include "project/file_options.h"
#include "project/sql_text.h"

namespace dimsmith::attribute {
namespace {

Attribute expanded(const std::string& name,
                   std::function<void(const Element&, const std::string&)> store) {
  return {name, [store = std::move(store)](const Element& element, const LocatedText& value) {
            const auto pieces = element.variables().expand(value, 0, value.text.size());
            if (pieces)
              store(element, join(spell_each(*pieces, std::mem_fn(&SqlText::Piece::text)), ""));
            return pieces.has_value();
          }};
}

const std::string& not_empty(const std::string& name, const std::string& value) {
  if (trim(value).empty()) fail("'{}' is empty", name);
  return value;
}

}  // namespace

Attribute required(Attribute attribute) {
  attribute.required = true;
  return attribute;
}

Attribute custom(const std::string& name, std::function<void(const std::string&)> store) {
  return expanded(name, [name, store = std::move(store)](const Element&, const std::string& value) {
    store(not_empty(name, value));
  });
}

Attribute text(const std::string& name, std::string& target) {
  return custom(name, [&target](const std::string& value) { target = value; });
}

Attribute label(const std::string& name, std::string& target) {
  return {name, [name, &target](const Element&, const LocatedText& value) {
            if (contains(value.text, "${")) fail("'{}' cannot hold a variable", name);
            target = not_empty(name, value.text);
            return true;
          }};
}

Attribute secret(const std::string& name, std::string& target) {
  return expanded(name, [&target](const Element&, const std::string& value) {
    register_secret(value);
    target = value;
  });
}

Attribute list(const std::string& name, Strings& target) {
  return custom(name, [name, &target](const std::string& value) {
    target = spell_each(split(value, ','), trim);
    std::set<std::string> seen;
    for (const std::string& item : target) {
      if (item.empty()) fail("'{}' has an empty name between its commas", name);
      if (!seen.insert(item).second) fail("'{}' lists {} twice", name, show_value(item));
    }
  });
}

Attribute path(const std::string& name, fs::path& target) {
  return expanded(name, [name, &target](const Element& element, const std::string& value) {
    target = (element.folder() / not_empty(name, value)).lexically_normal();
  });
}

Attribute zone(const std::string& name, Zone& target) {
  return custom(name, [&target](const std::string& value) { target = zone_named(value); });
}

Attribute duration(const std::string& name, int& seconds) {
  return custom(name, [name, &seconds](std::string_view value) {
    const std::optional<Micros> time = parse_duration(value);
    if (!time || *time > 7 * kDay) {
      fail("'{}' must be a time from 1s to 168h, such as 30s or 5m", name);
    }
    seconds = static_cast<int>(*time / kSecond);
  });
}

Attribute count(const std::string& name, uint64_t& target, uint64_t most) {
  return custom(name, [name, &target, most](std::string_view value) {
    target = parse_number<uint64_t>(value).value_or(0);
    if (target < 1 || target > most) fail("'{}' must be a number from 1 to {}", name, most);
  });
}

Attribute percent(const std::string& name, double& target) {
  return custom(name, [name, &target](std::string_view value) {
    target = parse_number<double>(value.substr(0, value.size() - 1)).value_or(-1);
    const bool in_range = target >= 0 && target <= 100;
    if (!value.ends_with('%') || !in_range) fail("'{}' must be a share from 0% to 100%", name);
  });
}

Attribute sql(const std::string& name, SqlText& target, const std::string& scheme) {
  return {name, [name, &target, &scheme](const Element& element, const LocatedText& value) {
            target = {split_sql(value, scheme, element.variables()), element.origin(name)};
            return true;
          }};
}

Attribute one_of(const std::string& name, Strings words, std::function<void(size_t)> store) {
  return custom(
      name, [name, words = std::move(words), store = std::move(store)](const std::string& value) {
        const auto found = std::ranges::find(words, value);
        if (found == words.end()) {
          fail("'{}' cannot be {}{}", name, show_value(value), suggest(value, words));
        }
        store(static_cast<size_t>(found - words.begin()));
      });
}

Attribute word(const std::string& name, std::string& target, const Strings& words) {
  return one_of(name, words, [&target, words](size_t index) { target = words[index]; });
}

Attribute flag(const std::string& name, bool& target) {
  return choice(name, target, {{"true", true}, {"false", false}});
}

}  // namespace dimsmith::attribute
