#include <algorithm>

#include "convert/kettle/steps/steps.h"
#include "convert/kettle/transformation.h"

namespace dimsmith::kettle {
namespace {

/// A file that is not where the step says may lie beside its caller.
fs::path file_of(const Step& step) {
  const bool is_by_name = step.xml.text("filename").empty();
  fs::path stated = is_by_name ? step.scope().folder() / (step.pasted("trans_name") + ".ktr")
                               : step.scope().locate(step.xml.text("filename"));
  if (fs::is_regular_file(stated)) return stated;
  fs::path beside =
      step.scope().folder() / fs::path(replace_all(stated.string(), "\\", "/")).filename();
  if (!fs::is_regular_file(beside)) {
    fail("there is no file {}; --map FROM=TO changes the start of a path", stated.string());
  }
  step.note(fmt::format("there is no {}, so {} was taken", stated.string(), beside.string()));
  return beside;
}

void rename_all(Stream& rows, const Xml& mapping, const std::string& from, const std::string& to) {
  for (const Xml& connector : mapping.all("connector")) {
    Field field = rows.field(connector.text(from));
    field.name = connector.text(to);
    rows.replace(connector.text(from), field);
  }
}

Ktr open_mapping(const Step& step) {
  const Xml parameters = step.xml.child("mappings/parameters");
  Scope scope = step.scope();
  Assignments given =
      parameters.flag("inherit_all_vars", true) ? scope.parameters() : Assignments();
  for (const Xml& variable : parameters.all("variablemapping")) {
    scope.set(variable.text("variable"), variable.text("input"));
    given[variable.text("variable")] = "${" + variable.text("variable") + "}";
  }
  const fs::path file = file_of(step);
  return with_context(file.string(),
                      [&] { return open_ktr(step.ktr.conversion, file, scope, given); });
}

}  // namespace

void call_mapping(Step& step) {
  Ktr inner = open_mapping(step);
  std::vector<Xml> inputs = step.xml.all("mappings/input/mapping");
  if (inputs.empty()) inputs.emplace_back();
  std::stable_partition(inputs.begin(), inputs.end(),
                        [](const Xml& each) { return !each.text("input_step").empty(); });
  for (const Xml& input : inputs) {
    if (!step.has_input()) break;
    const std::string from = input.text("input_step");
    Stream rows = from.empty() ? step.input() : step.input_from(from);
    rename_all(rows, input, "parent", "child");
    inner.mapping_inputs.emplace(to_lower(input.text("output_step")), rows);
  }
  convert_steps(inner);

  std::vector<Xml> outputs = step.xml.all("mappings/output/mapping");
  if (outputs.empty()) outputs.emplace_back();
  for (const Xml& output : outputs) {
    const std::string from = to_lower(output.text("input_step"));
    const auto found =
        from.empty() ? inner.mapping_outputs.begin() : inner.mapping_outputs.find(from);
    if (found == inner.mapping_outputs.end()) continue;
    if (from.empty() && inner.mapping_outputs.size() > 1)
      fail("its file has several outputs, and it names none");
    Stream rows = found->second;
    for (const Xml& input : inputs) {
      if (input.flag("rename_on_output")) rename_all(rows, input, "child", "parent");
    }
    rename_all(rows, output, "parent", "child");
    const std::string target = output.text("output_step");
    target.empty() ? step.output(rows) : step.output_to(target, rows);
  }
}

void enter_mapping(Step& step) {
  const auto& inputs = step.ktr.mapping_inputs;
  const auto found =
      inputs.contains(to_lower(step.name)) ? inputs.find(to_lower(step.name)) : inputs.find("");
  if (found == inputs.end())
    fail("its rows come from a Mapping step; convert the file that has that step");
  Stream rows = found->second;
  if (step.xml.flag("fields/select_unspecified")) {
    std::vector<Field> listed;
    for (const Xml& field : step.xml.all("fields/field"))
      listed.push_back(rows.field(field.text("name")));
    rows.put_first(listed);
  }
  step.output(rows);
}

void leave_mapping(Step& step) {
  step.ktr.mapping_outputs.emplace(to_lower(step.name), step.input());
}

}  // namespace dimsmith::kettle
