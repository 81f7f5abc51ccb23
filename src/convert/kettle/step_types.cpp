#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {

StepConverter converter_of(const std::string& type) {
  static const std::map<std::string, StepConverter> converters = {
      // Steps that write or look up warehouse tables
      {"CombinationLookup", combination_lookup},
      {"DimensionLookup", dimension_lookup},
      {"InsertUpdate", insert_update},
      {"TableOutput", table_output},
      {"Update", update_rows},

      // Steps that read or make rows
      {"Constant", add_constants},
      {"CsvInput", read_csv},
      {"DataGrid", list_rows},
      {"ExcelInput", read_workbooks},
      {"GetVariable", get_variables},
      {"RowGenerator", generate_rows},
      {"Sequence", add_sequence},
      {"SystemInfo", get_system_info},
      {"TableInput", read_query},
      {"TextFileInput", read_text_files},
      {"TextFileInput2", read_text_files},

      // Steps that choose, order and combine rows
      {"Append", append_streams},
      {"BlockingStep", block_rows},
      {"DBLookup", look_up_table},
      {"Dummy", pass_rows},
      {"FilterRows", filter_rows},
      {"GroupBy", group_neighbours},
      {"JoinRows", cross_join},
      {"Mapping", call_mapping},
      {"MappingInput", enter_mapping},
      {"MappingOutput", leave_mapping},
      {"MemoryGroupBy", group_rows},
      {"MergeJoin", merge_join},
      {"SimpleMapping", call_mapping},
      {"SortRows", sort_rows},
      {"SortedMerge", merge_sorted},
      {"StreamLookup", look_up_stream},
      {"SwitchCase", switch_rows},
      {"Unique", drop_repeats},
      {"UniqueRowsByHashSet", drop_duplicates},
      {"WriteToLog", log_rows},

      // Steps that compute fields
      {"Calculator", calculate},
      {"ConcatFields", concat_fields},
      {"Formula", apply_formulas},
      {"IfNull", replace_nulls},
      {"NullIf", make_nulls},
      {"NumberRange", name_ranges},
      {"ReplaceString", replace_in_strings},
      {"ScriptValueMod", run_script},
      {"SelectValues", select_values},
      {"SetValueConstant", set_constants},
      {"SetValueField", copy_fields},
      {"StringCut", cut_strings},
      {"StringOperations", operate_on_strings},
      {"ValueMapper", map_values},
  };
  const auto found = converters.find(type);
  return found == converters.end() ? nullptr : found->second;
}

}  // namespace dimsmith::kettle
