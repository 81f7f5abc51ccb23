#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "project/element.h"

/// The kinds of attribute. Each fills in variables, checks the value and stores it in `target`,
/// which keeps its default if the attribute is absent or waits for a variable.
namespace dimsmith::attribute {

Attribute required(Attribute attribute);

/// Any value but an empty one.
Attribute custom(const std::string& name, std::function<void(const std::string&)> store);
Attribute text(const std::string& name, std::string& target);
/// Text that others refer to, and that therefore takes no variables.
Attribute label(const std::string& name, std::string& target);
/// May be empty, and is registered for redaction.
Attribute secret(const std::string& name, std::string& target);
/// Different names with commas between.
Attribute list(const std::string& name, Strings& target);
/// Relative to the project folder.
Attribute path(const std::string& name, fs::path& target);
Attribute zone(const std::string& name, Zone& target);
/// "90", "90s", "5m" or "2h".
Attribute duration(const std::string& name, int& seconds);
/// A whole number from 1 to `most`.
Attribute count(const std::string& name, uint64_t& target, uint64_t most);
/// "20%".
Attribute percent(const std::string& name, double& target);
/// `scheme` names the dialect, and is read only once the attributes before this one are stored.
Attribute sql(const std::string& name, SqlText& target, const std::string& scheme);

/// `store` gets the index of the value in `words`.
Attribute one_of(const std::string& name, Strings words, std::function<void(size_t)> store);
Attribute word(const std::string& name, std::string& target, const Strings& words);
Attribute flag(const std::string& name, bool& target);

template <typename Value>
Attribute choice(const std::string& name, Value& target,
                 const std::vector<std::pair<std::string, Value>>& choices) {
  return one_of(name, spell_each(choices, [](const auto& each) { return each.first; }),
                [&target, choices](size_t index) { target = choices[index].second; });
}

}  // namespace dimsmith::attribute
