#pragma once

#include <string>
#include <vector>

namespace dimsmith::kettle {

/// A piece of a formula or a script.
struct Expression {
  enum class Kind {
    Number,
    Text,
    Name,      ///< In a formula, a field in square brackets.
    Operator,  ///< With one operand or two; "?" has three.
    Call,      ///< `Math.abs` is one name.
    Method,    ///< Its first operand is the object. A property has no brackets in its text.
    Assign,    ///< To the variable `text`. A declaration alone has no operand.
    If,        ///< A condition and two Blocks.
    Block,
  };

  Kind kind = Kind::Block;
  std::string text;
  std::vector<Expression> operands;
};

/// Each throws for syntax beyond those kinds, and for a text of over 2000 tokens.
Expression parse_formula(const std::string& text);
Expression parse_script(const std::string& text);

}  // namespace dimsmith::kettle
