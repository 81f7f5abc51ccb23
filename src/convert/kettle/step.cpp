#include "convert/kettle/step.h"

#include <algorithm>

#include "base/digest.h"

namespace dimsmith::kettle {
namespace {

auto of_step(const std::string& name) {
  return [&name](const auto& stream) { return equals_ignoring_case(stream.first, name); };
}

}  // namespace

Step::Step(Ktr& file, Xml element, Streams inputs, Strings next)
    : ktr(file),
      xml(std::move(element)),
      name(xml.text("name")),
      values(file.conversion.project.options().timezone),
      inputs_(std::move(inputs)),
      next_(std::move(next)) {}

int64_t Step::number(const Xml& element, const std::string& path, int64_t absent) const {
  const std::string text(trim(scope().paste(element.text(path))));
  const std::optional<int64_t> value = text.empty() ? absent : parse_number<int64_t>(text);
  if (!value) fail("its option {} is {}, which is no whole number", path, show_value(text));
  return *value;
}

Link Step::connection(const std::string& schema) const {
  return ktr.connections.use(xml.text("connection"), schema);
}

std::string Step::place() const {
  return fmt::format("{}: step {} ({})", ktr.file.string(), show_value(name), xml.text("type"));
}

void Step::refuse(const std::string& why) const { ktr.conversion.project.refuse(place(), why); }

void Step::refuse_if_set(const Xml& element, const Strings& options) const {
  for (const std::string& option : options) {
    if (!has({"", "n", "no", "false", "none", "0"}, to_lower(trim(element.text(option))))) {
      refuse(fmt::format("the option {} is not supported", option));
    }
  }
}

Value Step::attempt(const std::function<Value()>& compute) const {
  try {
    return compute();
  } catch (const Error& problem) {
    refuse(problem.what());
    return {"NULL"};
  }
}

void Step::note(const std::string& text) const {
  ktr.conversion.project.note(
      fmt::format("{}, step {}: {}", ktr.file.filename().string(), show_value(name), text));
}

Stream Step::input_from(const std::string& step) {
  const auto found = std::ranges::find_if(inputs_, of_step(step));
  if (found == inputs_.end()) fail("no hop leads to it from the step {}", show_value(step));
  Stream rows = found->second;
  inputs_.erase(found);
  return rows;
}

std::vector<Stream> Step::inputs() {
  if (inputs_.empty()) fail("no hop brings it rows");
  std::vector<Stream> all;
  for (auto& [step, rows] : std::exchange(inputs_, {})) all.push_back(std::move(rows));
  return all;
}

Stream Step::input() { return Stream::append(inputs()); }

void Step::output(Stream rows) { output_ = std::move(rows); }

void Step::output_to(const std::string& step, Stream rows) {
  ways_.emplace_back(step, std::move(rows));
}

std::optional<Stream> Step::output_for(const std::string& step) const {
  const auto found = std::ranges::find_if(ways_, of_step(step));
  if (found != ways_.end()) return found->second;
  if (ways_.empty()) return output_;
  Stream none = ways_[0].second;
  none.filter("false");
  return none;
}

Stream Step::read(Tag source, const std::string& wish, std::vector<Field> fields,
                  bool is_open) const {
  source.name = "source";
  return Stream::read(ktr.conversion.plan, {.name = wish, .source = std::move(source)},
                      std::move(fields), is_open);
}

Stream Step::read_table(const Link& link, const std::string& table) const {
  return read({.attributes = {{"connection", link.name}, {"table", literally(table)}}}, table);
}

std::string Step::load(const Stream& rows, const std::vector<Field>& columns, Tag target,
                       const std::string& wish) const {
  Tag transform{.name = "transform",
                .children = columns.empty() ? rows.write() : rows.write(columns)};
  transform.comments = {
      fmt::format("Converted from {}, step \"{}\".", ktr.file.filename().string(), name)};
  // A table tells rival loads by their names, and each run of pan has a project of its own.
  const bool may_have_rival =
      ktr.scope.mode() == Scope::Mode::Paste && target.get("input") == "changes";
  const std::string mark =
      may_have_rival ? "_" + sha256_hex(fs::canonical(ktr.file).string()).substr(0, 6) : "";
  if (!target.name.empty()) transform.children.push_back(std::move(target));
  transform.set("name", ktr.conversion.project.claim("transforms", wish + mark));
  return ktr.conversion.transforms.emplace_back(std::move(transform)).get("name");
}

}  // namespace dimsmith::kettle
