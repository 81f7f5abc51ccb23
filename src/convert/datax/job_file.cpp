#include "convert/datax/job_file.h"

#include <algorithm>
#include <cctype>
#include <set>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "convert/foreign_file.h"
#include "project/variables.h"

namespace dimsmith::datax {
namespace {

using nlohmann::json;

constexpr int kDeepest = 100;

size_t word_end(std::string_view text, size_t at) {
  while (at < text.size() && is_word_character(text[at])) ++at;
  return at;
}

/// Rewrites what DataX's parser takes as strict JSON, with each line in its place.
class StrictJson {
 public:
  StrictJson(std::string_view text, const ConvertOptions& options)
      : text_(text), options_(options) {
    while (at_ < text_.size()) step();
  }

  std::string out;

 private:
  void step() {
    const std::string_view rest = text_.substr(at_);
    const char c = rest.front();
    // Text that was copied from a web page has these spaces.
    for (const std::string_view space : {"\u00a0", "\u3000"}) {
      if (!rest.starts_with(space)) continue;
      at_ += space.size();
      return;
    }
    if (c == '"' || c == '\'') return quoted(c);
    if (rest.starts_with("//")) return skip_past("\n");
    if (rest.starts_with("/*")) return skip_past("*/");
    if (c == '$' || is_word_character(c) || c == '-') return bare();
    if (c == '{' || c == '[') ++depth_;
    if (depth_ > kDeepest) fail("it nests deeper than the limit of {}", kDeepest);
    if (c == '}' || c == ']') {
      --depth_;
      const size_t last = out.find_last_not_of(" \t\r\n");
      if (last != std::string::npos && out[last] == ',') out[last] = ' ';
    }
    out += text_[at_++];
  }

  void skip_past(std::string_view mark) {
    const size_t end = std::min(text_.find(mark, at_ + 2), text_.size());
    const std::string_view skipped = text_.substr(at_, end - at_ + mark.size());
    out.append(static_cast<size_t>(std::ranges::count(skipped, '\n')), '\n');
    at_ += skipped.size();
  }

  void quoted(char mark) {
    // DataX's own examples leave out the comma after an object.
    if (trim(out).ends_with('}')) out += ',';
    size_t lines = 0;
    out += '"';
    for (++at_; at_ < text_.size() && text_[at_] != mark; ++at_) {
      const char c = text_[at_];
      lines += c == '\n' ? 1 : 0;
      if (c == '\\' && at_ + 1 < text_.size()) {
        if (text_[++at_] != '\'') out += c;
        out += text_[at_];
      } else if (c == '"' || static_cast<unsigned char>(c) < ' ') {
        if (!text_.substr(at_).starts_with("\r\n")) out += fmt::format("\\u{:04x}", int{c});
      } else {
        out += c;
      }
    }
    if (at_++ < text_.size()) out.append("\"").append(lines, '\n');
  }

  /// A number, a constant, a key or a variable.
  void bare() {
    const bool is_braced = text_.substr(at_).starts_with("${");
    const size_t end = std::min(
        is_braced ? word_end(text_, at_ + 2) + 1 : text_.find_first_of(" \t\r\n,:[]{}/\"'", at_),
        text_.size());
    const std::string word(text_.substr(at_, end - at_));
    at_ = end;
    if (word.starts_with('$')) {
      const auto value = options_.parameters.find(
          word.substr(is_braced ? 2 : 1, word.size() - (is_braced ? 3 : 1)));
      if (value != options_.parameters.end() && !parse_number<double>(value->second)) {
        out += StrictJson(value->second, {}).out;
        return;
      }
    }
    const size_t next = text_.find_first_not_of(" \t", at_);
    const bool is_key = next != std::string_view::npos && text_[next] == ':';
    // As a text, a number keeps all of its digits.
    const bool is_text = is_key || word.starts_with('$') || parse_number<double>(word);
    out += is_text ? '"' + word + '"' : word;
  }

  std::string_view text_;
  const ConvertOptions& options_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

struct Field::Document {
  json root;
  std::set<const json*> read;
};

struct Field::Place {
  std::shared_ptr<Document> document;
  const json* value;  ///< Null if there is none.
};

Field::Field(Place place, std::string path)
    : place_(std::make_shared<Place>(std::move(place))), path_(std::move(path)) {}

Field Field::open(const fs::path& file, const ConvertOptions& options) {
  const std::string bytes = read_foreign_file(file);
  if (bytes.find('\0') != std::string::npos) fail("this is not UTF-8 text; save the file as UTF-8");
  if (trim(bytes).empty()) fail("the file is empty");
  const std::string strict = StrictJson(bytes, options).out;
  const auto document = std::make_shared<Document>(Document{});
  try {
    document->root = json::parse(strict);
  } catch (const json::parse_error& problem) {
    const auto line = 1 + std::ranges::count(strict.substr(0, problem.byte - 1), '\n');
    if (contains(problem.what(), "ill-formed UTF-8"))
      fail("line {} is not UTF-8 text; save the file as UTF-8", line);
    fail("malformed JSON in line {}", line);
  }
  return {{document, &document->root}, ""};
}

Field Field::operator[](const std::string& key) const {
  const json* value =
      is_object() && place_->value->contains(key) ? &place_->value->at(key) : nullptr;
  return {{place_->document, value}, path_.empty() ? key : path_ + "." + key};
}

std::vector<Field> Field::items() const {
  if (is_blank()) return {};
  if (!place_->value->is_array()) return {*this};
  std::vector<Field> items;
  for (const json& item : *place_->value) {
    items.push_back({{place_->document, &item}, fmt::format("{}[{}]", path_, items.size())});
  }
  return items;
}

bool Field::is_null() const { return place_->value == nullptr || place_->value->is_null(); }
bool Field::is_object() const { return !is_null() && place_->value->is_object(); }

bool Field::is_blank() const {
  if (is_null()) return true;
  const json& value = *place_->value;
  return value.is_string() ? trim(value.get_ref<const std::string&>()).empty() : value.empty();
}

std::string Field::raw() const {
  ignore();
  if (is_null()) return "";
  const json& value = *place_->value;
  if (value.is_structured()) fail("'{}' must be one value", path_);
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string Field::text() const {
  // DataWorks' own variables, such as ${bdp.system.bizdate}, go by their last word.
  const std::string given = replace_all(raw(), "${bdp.system.", "${");
  std::string text;
  for (size_t at = 0; at < given.size();) {
    const std::string_view rest = std::string_view(given).substr(at);
    const bool is_braced = rest.starts_with("${");
    const size_t start = at + (is_braced ? 2 : 1);
    const size_t end = word_end(given, start);
    if (rest.starts_with("$[") || (is_braced && (end == start || given[end] != '}'))) {
      fail("'{}' has a scheduler's expression; write a plain ${{name}} in its place", path_);
    }
    const bool is_variable = rest.starts_with('$') && end > start && !text.ends_with('$') &&
                             (is_braced || std::isdigit(given[start]) == 0);
    text += is_variable ? "${" + given.substr(start, end - start) + "}" : given.substr(at, 1);
    at = is_variable ? end + (is_braced ? 1 : 0) : at + 1;
  }
  return text;
}

Strings Field::texts() const {
  Strings texts;
  for (const Field& item : items()) {
    if (!item.is_blank()) texts.emplace_back(trim(item.text()));
  }
  return texts;
}

bool Field::flag() const {
  const std::string value = to_lower(trim(raw()));
  if (!has({"true", "false", ""}, value)) fail("'{}' must be true or false", path_);
  return value == "true";
}

void Field::ignore() const { place_->document->read.insert(place_->value); }

void Field::ignore(const Strings& keys) const {
  for (const std::string& key : keys) (*this)[key].ignore();
}

Strings Field::unread() const {
  if (is_blank() || place_->document->read.contains(place_->value)) return {};
  if (!place_->value->is_structured()) return {path_};
  std::vector<Field> parts = is_object() ? std::vector<Field>() : items();
  if (is_object()) {
    for (const auto& each : place_->value->items()) parts.push_back((*this)[each.key()]);
  }
  Strings paths;
  for (const Field& part : parts) std::ranges::move(part.unread(), std::back_inserter(paths));
  return paths;
}

}  // namespace dimsmith::datax
