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

      // Steps that read

      // Steps that choose, order and combine rows
      {"Dummy", pass_rows},
  };
  const auto found = converters.find(type);
  return found == converters.end() ? nullptr : found->second;
}

}  // namespace dimsmith::kettle
