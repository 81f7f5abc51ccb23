#include "connectors/kafka/json_text.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/time.h"
#include "connectors/kafka/bad_message.h"

namespace dimsmith::kafka {
namespace {

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[noreturn]] void refuse_at(size_t place) {
  reject("it is no well-formed JSON, from byte {} on", place + 1);
}

/// The place after the string whose quote is at `at`.
size_t after_string(std::string_view text, size_t at) {
  for (size_t end = at; (end = text.find('"', end + 1)) != std::string_view::npos;) {
    size_t slashes = 0;
    while (text[end - slashes - 1] == '\\') ++slashes;
    if (slashes % 2 == 0) return end + 1;
  }
  refuse_at(at);
}

size_t after_brackets(std::string_view text, size_t start) {
  int depth = 0;
  for (size_t at = start; at < text.size();) {
    const char c = text[at];
    at = c == '"' ? after_string(text, at) : at + 1;
    if ((c == '{' || c == '[') && ++depth > kDeepest)
      reject("it nests deeper than the limit of {} levels", kDeepest);
    if ((c == '}' || c == ']') && --depth == 0) return at;
  }
  refuse_at(start);
}

bool is_whole_number(std::string_view value) {
  return std::all_of(value.begin() + (value.starts_with('-') ? 1 : 0), value.end(), is_digit);
}

/// A double keeps 17 digits at the most.
bool fits_double(std::string_view value) {
  const std::string_view digits = value.substr(0, value.find_first_of("eE"));
  if (digits.size() < value.size() && !parse_number<double>(value)) return false;
  const size_t first = std::min(digits.find_first_of("123456789"), digits.size());
  return std::count_if(digits.begin() + first, digits.end(), is_digit) <=
         (is_whole_number(value) ? 15 : 17);
}

bool is_plain_integer(const Type& type, std::string_view value) {
  const std::optional<int64_t> number = parse_number<int64_t>(value);
  if (!number || (*number < 0 && !type.is_signed)) return false;
  const int bits = type.bits - (type.is_signed ? 1 : 0);
  return bits >= 63 || (*number < int64_t{1} << bits && *number >= -(int64_t{1} << bits));
}

/// Within the years that every type of time has.
bool is_plain_time(const Type& type, std::string_view value) {
  constexpr size_t kDate = std::string_view("YYYY-MM-DD").size();
  constexpr size_t kTime = std::string_view("YYYY-MM-DD HH:MM:SS").size();
  if (value.front() != '"') return false;
  const std::string_view text = value.substr(1, value.size() - 2);
  const size_t size = text.size() - (text.ends_with('Z') ? 1 : 0);
  const bool has_its_digits =
      type.kind == Kind::Date
          ? text.size() == kDate
          : size == kTime ||
                (size > kTime + 1 && size <= kTime + 1 + type.scale && text[kTime] == '.' &&
                 is_whole_number(text.substr(kTime + 1, size - kTime - 1)));
  const std::optional<Micros> time = has_its_digits ? parse_time(text) : std::nullopt;
  return time >= 0 && time < midnight(2106, 1, 1) && (size == kDate || text[kTime - 3] == ':');
}

bool is_plain_scalar(const Type& type, std::string_view value) {
  switch (type.kind) {
    case Kind::String: return type.name.front() == 'S';
    case Kind::Bool: return value.front() == 't' || value.front() == 'f';
    case Kind::Integer: return is_plain_integer(type, value);
    case Kind::Float:
      return (is_digit(value.front()) || value.front() == '-') && fits_double(value);
    case Kind::Date:
    case Kind::DateTime: return is_plain_time(type, value);
    default: return value.front() == '"' && type.name.starts_with("Enum");
  }
}

}  // namespace

JsonMembers::JsonMembers(std::string_view text, char bracket)
    : text_(text), closing_(bracket == '{' ? '}' : ']') {
  skip_space();
  if (at_ == text.size() || text[at_++] != bracket) reject("it is no JSON object");
}

void JsonMembers::skip_space() {
  while (at_ < text_.size() && is_space(text_[at_])) ++at_;
}

void JsonMembers::expect(char wanted) {
  skip_space();
  if (at_ == text_.size() || text_[at_] != wanted) refuse_at(at_);
  ++at_;
}

std::string_view JsonMembers::take_value() {
  skip_space();
  const size_t start = at_;
  const char first = start < text_.size() ? text_[start] : ',';
  if (first == '"') {
    at_ = after_string(text_, start);
  } else if (first == '{' || first == '[') {
    at_ = after_brackets(text_, start);
  } else {
    while (at_ < text_.size() && text_[at_] != ',' && text_[at_] != closing_ &&
           !is_space(text_[at_]))
      ++at_;
  }
  const std::string_view value = text_.substr(start, at_ - start);
  if (first == '"' || first == '{' || first == '[' || first == '-' || is_digit(first)) return value;
  if (value != "null" && value != "true" && value != "false") refuse_at(start);
  return value;
}

bool JsonMembers::next() {
  skip_space();
  if (at_ < text_.size() && text_[at_] == closing_) {
    ++at_;
    skip_space();
    if (at_ < text_.size()) refuse_at(at_);
    return false;
  }
  if (!std::exchange(is_first_, false)) expect(',');
  if (closing_ == '}') {
    const std::string_view quoted = take_value();
    if (quoted.front() != '"') refuse_at(at_ - quoted.size());
    key_ = quoted.substr(1, quoted.size() - 2);
    if (key_.find('\\') != std::string_view::npos) {
      const auto parsed = nlohmann::json::parse(quoted, nullptr, false);
      if (!parsed.is_string()) refuse_at(at_ - quoted.size());
      key_ = unescaped_key_ = parsed.get<std::string>();
    }
    expect(':');
  }
  value_ = take_value();
  return true;
}

Type guess_type(std::string_view value, int depth) {
  const Type nothing = Type::parse("Nothing");
  Type type = Type::text();
  if (value == "null") {
    type = nothing;
  } else if (value == "true" || value == "false") {
    type = Type::boolean();
  } else if (value.front() == '[') {
    Shape element = Shape::of(nothing);
    for (JsonMembers each(value, '['); each.next();) {
      if (is_plainly_of(element, each.value())) continue;
      element = Shape::of(common_type(element.natural_type(), guess_type(each.value(), depth + 1)));
    }
    type = Shape::array(element).natural_type();
  } else if (parse_number<int64_t>(value)) {
    type = Type::integer(64);
  } else if (value.front() != '"' && value.front() != '{' && fits_double(value)) {
    type = Type::floating(64);
  }
  type.guessed = true;
  type.nullable = type.kind != Kind::Nested && (depth == 0 || value == "null");
  return type;
}

bool is_long_integer(std::string_view value) {
  return value.size() > 15 && is_whole_number(value) && !fits_double(value);
}

bool is_plainly_of(const Shape& shape, std::string_view value) {
  using Form = Shape::Form;
  if (value.front() == 'n') return shape.form != Form::Scalar || shape.type.nullable;
  if (shape.form == Form::Scalar) return is_plain_scalar(shape.type, value);
  const char bracket = shape.form == Form::Array ? '[' : '{';
  if (shape.form == Form::Record || value.front() != bracket) return false;
  if (shape.form == Form::Map && shape.children.front().type.name != "String") return false;
  for (JsonMembers each(value, bracket); each.next();) {
    if (!is_plainly_of(shape.children.back(), each.value())) return false;
  }
  return true;
}

}  // namespace dimsmith::kafka
