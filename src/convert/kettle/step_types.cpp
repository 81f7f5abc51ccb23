#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {

StepConverter converter_of(const std::string& type) {
  static const std::map<std::string, StepConverter> converters = {
      // Steps that write or look up warehouse tables

      // Steps that read

      // Steps that choose, order and combine rows
      {"Dummy", pass_rows},
  };
  const auto found = converters.find(type);
  return found == converters.end() ? nullptr : found->second;
}

}  // namespace dimsmith::kettle
