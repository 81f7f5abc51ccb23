#include "convert/kettle/steps/steps.h"

namespace dimsmith::kettle {

void pass_rows(Step& step) {
  if (step.has_input()) step.output(step.input());
}

}  // namespace dimsmith::kettle
