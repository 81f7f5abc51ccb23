#include "convert/kettle/expression.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "convert/java_properties.h"
#include "project/variables.h"

namespace dimsmith::kettle {
namespace {

using Syntax = Expression::Kind;

/// From the loosest to the tightest.
const std::vector<Strings> kScriptOperators = {
    {"||"},     {"&&"},         {"==", "!=", "===", "!=="}, {"<", "<=", ">", ">="},
    {"+", "-"}, {"*", "/", "%"}};
const std::vector<Strings> kFormulaOperators = {
    {"=", "<>", "<", "<=", ">", ">="}, {"&"}, {"+", "-"}, {"*", "/"}};

class Parser {
 public:
  Parser(const std::string& text, bool is_script) : text_(text), is_script_(is_script) {
    advance();
  }

  Expression whole() {
    Expression all = is_script_ ? Expression() : expression();
    while (is_script_ && !is_at_end()) all.operands.push_back(statement());
    if (!is_at_end()) unexpected();
    return all;
  }

 private:
  bool is_at_end() const { return token_.kind == Syntax::Block; }

  void skip_blanks() {
    for (;;) {
      at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
      const std::string start = text_.substr(at_, 2);
      if (!is_script_ || (start != "//" && start != "/*")) return;
      const std::string end = start == "//" ? "\n" : "*/";
      at_ = std::min(text_.find(end, at_ + 2), text_.size() - end.size()) + end.size();
    }
  }

  std::string enclosed(char close) {
    std::string inside;
    for (++at_; at_ < text_.size(); ++at_) {
      const bool is_doubled = !is_script_ && close == '"' && text_.compare(at_, 2, "\"\"") == 0;
      if (text_[at_] == close && !is_doubled) {
        ++at_;
        return inside;
      }
      if (is_doubled) ++at_;
      const bool is_escape = is_script_ && text_[at_] == '\\';
      if (is_escape && contains("0123456789bvx", text_.substr(at_ + 1, 1)))
        fail("an escape in a string is not supported");
      inside += is_escape ? java_escape(text_, ++at_) : std::string(1, text_[at_]);
    }
    fail("a {} is missing", close);
  }

  /// A word is a Call until the parser knows better.
  void advance() {
    constexpr size_t kMostTokens = 2000;
    if (++count_ > kMostTokens)
      fail("it has more than the limit of {} words and signs", kMostTokens);
    skip_blanks();
    start_ = at_;
    const char c = text_[at_];
    const bool is_number = std::isdigit(static_cast<unsigned char>(c)) != 0;
    if (at_ == text_.size()) {
      token_ = {};
    } else if (c == '"' || (is_script_ && c == '\'')) {
      token_ = {Syntax::Text, enclosed(c)};
    } else if (c == '[' && !is_script_) {
      token_ = {Syntax::Name, enclosed(']')};
    } else if (is_word_character(c)) {
      while (is_word_character(text_[at_]) || (is_number && text_[at_] == '.')) ++at_;
      token_ = {is_number ? Syntax::Number : Syntax::Call, text_.substr(start_, at_ - start_)};
      const bool is_octal = c == '0' && std::isdigit(token_.text[1]) != 0;
      if (is_number && (is_octal || !parse_number<double>(token_.text))) unexpected();
    } else {
      const Strings long_ones = {
          "===", "!==", "==", "!=", "<=", ">=", "<>", "&&", "||", "++", "--", "+="};
      const auto found = std::ranges::find_if(long_ones, [&](const std::string& each) {
        return text_.compare(at_, each.size(), each) == 0;
      });
      token_ = {Syntax::Operator, found == long_ones.end() ? std::string(1, c) : *found};
      at_ += token_.text.size();
    }
  }

  [[noreturn]] void unexpected() const {
    if (start_ == text_.size()) fail("it ends too early");
    const auto line = 1 + std::ranges::count(text_.substr(0, start_), '\n');
    fail("{} in line {} is not supported", show_value(text_.substr(start_, at_ - start_)), line);
  }

  bool take(const std::string& text) {
    if (token_.text != text || (token_.kind != Syntax::Operator && token_.kind != Syntax::Call))
      return false;
    advance();
    return true;
  }

  void expect(const std::string& text) {
    if (!take(text)) unexpected();
  }

  std::string word() {
    const Strings reserved = {"for", "while", "do",     "function", "new",  "switch",
                              "try", "throw", "return", "typeof",   "with", "else"};
    if (token_.kind != Syntax::Call || has(reserved, token_.text)) unexpected();
    std::string text = token_.text;
    advance();
    return text;
  }

  void add_arguments(Expression& call) {
    while (!take(")")) {
      call.operands.push_back(expression());
      if (token_.text != ")") expect(is_script_ ? "," : ";");
    }
  }

  Expression primary() {
    Expression value = token_;
    if (take("(")) {
      value = expression();
      expect(")");
    } else if (token_.kind == Syntax::Call) {
      value.text = word();
      if (value.text == "Math" && take(".")) value.text += "." + word();
      if (take("(")) {
        add_arguments(value);
      } else if (is_script_) {
        value.kind = Syntax::Name;
      }
    } else if (token_.kind == Syntax::Operator || is_at_end()) {
      unexpected();
    } else {
      advance();
    }
    while (is_script_ && take(".")) {
      value = {Syntax::Method, word(), {value}};
      if (!take("(")) continue;
      value.text += "()";
      add_arguments(value);
    }
    return value;
  }

  Expression binary(size_t level) {
    constexpr size_t kDeepest = 400;
    if (++depth_ > kDeepest) fail("it nests too deep");
    const std::vector<Strings>& levels = is_script_ ? kScriptOperators : kFormulaOperators;
    Expression value;
    if (level < levels.size()) {
      value = binary(level + 1);
      while (token_.kind == Syntax::Operator && has(levels[level], token_.text)) {
        Expression both = {Syntax::Operator, token_.text};
        advance();
        both.operands.push_back(std::move(value));
        both.operands.push_back(binary(level + 1));
        value = std::move(both);
      }
    } else if (const std::string sign = token_.text; take("-") || (is_script_ && take("!"))) {
      value = {Syntax::Operator, sign, {binary(level)}};
    } else {
      value = primary();
    }
    --depth_;
    return value;
  }

  Expression expression() {
    Expression value = binary(0);
    if (!is_script_ || !take("?")) return value;
    value = {Syntax::Operator, "?", {value, expression()}};
    expect(":");
    value.operands.push_back(expression());
    return value;
  }

  Expression statement() {
    Expression block;
    if (take("{")) {
      while (!take("}")) block.operands.push_back(statement());
    } else if (take("if")) {
      expect("(");
      block = {Syntax::If, "", {expression()}};
      expect(")");
      block.operands.push_back(statement());
      block.operands.push_back(take("else") ? statement() : Expression());
    } else if (!take(";")) {
      const bool declares = take("var");
      do {
        Expression& assignment = block.operands.emplace_back(Expression{Syntax::Assign, word()});
        if (take("+=")) {
          assignment.operands = {
              {Syntax::Operator, "+", {{Syntax::Name, assignment.text}, expression()}}};
        } else if (take("=")) {
          assignment.operands = {expression()};
        } else if (!declares) {
          fail("the statement that starts with {} is no assignment", show_value(assignment.text));
        }
      } while (take(","));
      take(";");
    }
    return block;
  }

  const std::string& text_;
  bool is_script_;
  size_t at_ = 0;
  size_t start_ = 0;  ///< Of `token_`.
  Expression token_;
  size_t count_ = 0;
  size_t depth_ = 0;
};

}  // namespace

Expression parse_formula(const std::string& text) { return Parser(text, false).whole(); }

Expression parse_script(const std::string& text) { return Parser(text, true).whole(); }

}  // namespace dimsmith::kettle
