#pragma once

#include <string>

#include "convert/kettle/step.h"

namespace dimsmith::kettle {

/// SQL for one of Kettle's <condition>s, which is true or false and never NULL.
Value condition_of(const Xml& condition, const Stream& rows, const Values& values);

/// The same for two values and one of = <> < <= > >=. NULL equals NULL, and is the least value.
std::string comparison(const Value& left, const std::string& sign, const Value& right);

/// The opposite of such a condition.
std::string negation(const std::string& condition);

/// A Java regular expression for ClickHouse. Throws for what the two do not share.
std::string regex_literal(const std::string& pattern);

}  // namespace dimsmith::kettle
