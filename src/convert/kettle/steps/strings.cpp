#include <algorithm>

#include "convert/kettle/condition.h"
#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {
namespace {

/// Gives each listed field the text that `change` makes of it, in place or as a new field.
void change_each(Step& step, const std::function<Value(const Xml&, Value)>& change) {
  Stream rows = step.input();
  const Stream before = rows;
  for (const Xml& listed : step.xml.all("fields/field")) {
    // Only a Replace in string step sees its own earlier changes.
    const Field field = (step.xml.text("type") == "ReplaceString" ? rows : before)
                            .field(listed.text("in_stream_name"));
    Value value = change(listed, field);
    value.type = ValueType::String;
    const std::string name = step.scope().paste(listed.text("out_stream_name"));
    name.empty() ? rows.replace(field.name, value) : rows.add(name, value);
  }
  step.output(rows);
}

Value padded(const Step& step, const Xml& listed, Value text) {
  const std::string side = to_lower(listed.text("padding_type"));
  const int64_t length = step.number(listed, "pad_len", 0);
  const std::string filler = step.scope().paste(listed.text("pad_char"));
  if (has({"", "none"}, side) || length <= 0 || filler.empty()) return text;
  if (!has({"left", "right"}, side) || filler.size() > 1)
    fail("its padding is not one character on the left or right");
  text.sql = fmt::format("if(lengthUTF8({0}) < {1}, {2}PadUTF8({0}, {1}, {3}), {0})", text.sql,
                         length, side, text_literal(filler));
  return text;
}

Value operated(const Step& step, const Xml& listed, Value text) {
  const auto apply = [&](const std::string& option,
                         const std::map<std::string, std::string>& forms) {
    const std::string choice = to_lower(listed.text(option));
    if (!forms.contains(choice)) return step.refuse_if_set(listed, {option});
    text.sql = fmt::format(fmt::runtime(forms.at(choice)), text.sql);
  };
  step.refuse_if_set(listed, {"mask_xml"});
  text = trimmed(text, listed.text("trim_type"));
  apply("lower_upper", {{"lower", "lowerUTF8({})"}, {"upper", "upperUTF8({})"}});
  text = padded(step, listed, text);
  // An underscore does not start a word for Kettle.
  const std::string capitals = "replaceAll(initcapUTF8(replaceAll({}, '_', '0_0')), '0_0', '_')";
  apply("init_cap", {{"yes", capitals}, {"y", capitals}});
  const std::string whole = text.sql;
  apply("digits", {{"digits_only", without(R"(\\P{{Nd}})")},
                   {"remove_digits", without(R"(\\p{{Nd}})")},
                   {"only", without(R"(\\P{{Nd}})")},
                   {"remove", without(R"(\\p{{Nd}})")}});
  apply("remove_special_characters", {{"cr", without(R"(\r)")},
                                      {"lf", without(R"(\n)")},
                                      {"crlf", without(R"([\r\n])")},
                                      {"tab", without(R"(\t)")},
                                      {"espace", without(" ")}});
  text.nullable = text.nullable || text.sql != whole;
  return text;
}

/// Java writes a group as $1, and a backslash makes the next character plain.
std::string replacement_of(const std::string& java, bool for_regex) {
  std::string ours;
  for (size_t at = 0; at < java.size(); ++at) {
    if (java[at] == '$') {
      if (!for_regex || at + 1 == java.size() || std::isdigit(java[at + 1]) == 0)
        fail("its replacement has a $ that names no group");
      ours += '\\';
      continue;
    }
    if (java[at] == '\\' && at + 1 < java.size()) ++at;
    ours.append(java[at] == '\\' && for_regex ? 2 : 1, java[at]);
  }
  return ours;
}

Value replaced(const Step& step, const Xml& listed, Value text) {
  step.refuse_if_set(listed, {"replace_field_by_string", "is_unicode"});
  const std::string wanted = step.scope().paste(listed.text("replace_string"));
  const std::string other =
      listed.flag("set_empty_string") ? "" : step.scope().paste(listed.text("replace_by_string"));
  if (wanted.empty()) fail("it searches for nothing");
  const bool has_letters =
      to_lower(wanted).find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos;
  const bool ignores_case = !listed.flag("case_sensitive") && has_letters;
  if (!listed.flag("use_regex") && !listed.flag("whole_word") && !ignores_case) {
    text.sql = fmt::format("replaceAll({}, {}, {})", text.sql, text_literal(wanted),
                           text_literal(replacement_of(other, false)));
  } else {
    std::string pattern;
    for (const char c : wanted) {
      if (!listed.flag("use_regex") && std::ispunct(static_cast<unsigned char>(c)) != 0)
        pattern += '\\';
      pattern += c;
    }
    if (listed.flag("whole_word")) pattern = "\\b" + pattern + "\\b";
    text.sql = fmt::format("replaceRegexpAll({}, {}, {})", text.sql,
                           regex_literal((ignores_case ? "(?i)" : "") + pattern),
                           text_literal(replacement_of(other, true)));
  }
  return other.empty() || contains(other, "$") ? null_if_empty(text) : text;
}

Value cut(const Step& step, const Xml& listed, Value text) {
  const int64_t from = step.number(listed, "cut_from", 0);
  const int64_t to = step.number(listed, "cut_to", 0);
  if (from == 0 && to == 0) return text;
  if (from < 0 || (from > 0 && to < 0) || from > INT32_MAX || to < INT32_MIN)
    fail("a cut from {} to {} is not supported", from, to);
  text.sql = to < 0 ? fmt::format("rightUTF8({}, {})", text.sql, -to)
                    : fmt::format("substringUTF8({}, {}, {})", text.sql, from + 1,
                                  std::max<int64_t>(to - from, 0));
  return from > 0 ? null_if_empty(text) : text;
}

}  // namespace

void operate_on_strings(Step& step) {
  change_each(step, std::bind_front(operated, std::cref(step)));
}

void replace_in_strings(Step& step) {
  change_each(step, std::bind_front(replaced, std::cref(step)));
}

void cut_strings(Step& step) { change_each(step, std::bind_front(cut, std::cref(step))); }

void concat_fields(Step& step) {
  step.refuse_if_set(step.xml, {"header", "footer", "enclosure_forced", "file/pad",
                                "file/fast_dump", "endedLine"});
  Stream rows = step.input();
  const std::string separator = step.pasted("separator");
  const std::string enclosure = step.pasted("enclosure");
  const std::vector<Xml> listed = step.xml.all("fields/field");
  if (listed.empty()) fail("it lists no fields");
  Strings parts;
  for (const Xml& each : listed) {
    const Field field = rows.field(each.text("name"));
    const Format format = field.type == ValueType::Unknown && each.text("type") == "String"
                              ? Format()
                              : format_of(each);
    std::string text =
        rows.define(field.name, trimmed(step.values.convert(field, ValueType::String, format),
                                        each.text("trim_type")))
            .sql;
    if (!enclosure.empty() && !step.xml.flag("enclosure_fix_disabled") &&
        (field.type == ValueType::String || field.type == ValueType::Unknown)) {
      text = fmt::format(
          "if(multiSearchAny({0}, [{1}{2}]), concat({2}, replaceAll({0}, {2}, {3}), {2}), {0})",
          text, separator.empty() ? "" : text_literal(separator) + ", ", text_literal(enclosure),
          text_literal(enclosure + enclosure));
    }
    parts.push_back(fmt::format("ifNull({}, {})", text, text_literal(each.text("nullif"))));
  }
  const Value joined{
      fmt::format("concatWithSeparator({}, {})", text_literal(separator), join(parts)),
      ValueType::String, false};
  for (const Xml& each :
       step.xml.flag("ConcatFields/removeSelectedFields") ? listed : std::vector<Xml>()) {
    rows.remove(each.text("name"));
  }
  rows.add(step.xml.text("ConcatFields/targetFieldName"),
           separator.empty() || parts.size() == 1 ? null_if_empty(joined) : joined);
  step.output(rows);
}

}  // namespace dimsmith::kettle
