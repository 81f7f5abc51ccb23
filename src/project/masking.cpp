#include "project/masking.h"

#include <algorithm>

#include "base/text.h"
#include "project/variables.h"

namespace dimsmith {
namespace {

/// Misspellings count, since they are what an error points at.
bool names_a_secret(std::string_view word) {
  const std::string name = to_lower(word);
  if (name == "password-file") return false;
  const auto parts = {"pass", "pw", "token", "secret", "credential", "auth"};
  return std::ranges::any_of(parts, [&](const char* part) { return contains(name, part); }) ||
         !did_you_mean(name, {"password", "token"}).empty();
}

bool is_plain_variable(std::string_view value) {
  return value.starts_with("${") && value.ends_with('}') &&
         is_variable_name(value.substr(2, value.size() - 3));
}

class SecretFinder {
 public:
  SecretFinder(std::string_view text, bool well_formed)
      : text_(text), well_formed_(well_formed), secret_(text.size()) {}

  std::vector<bool> run() {
    for (size_t at = 0; at < text_.size();) at = step(at);
    return secret_;
  }

 private:
  size_t find(std::string_view part, size_t from) const {
    return std::min(text_.find(part, from), text_.size());
  }

  size_t hide(size_t from, size_t to) {
    for (size_t at = from; at < to; ++at) secret_[at] = true;
    return to;
  }

  /// Looks at what starts at `at`, and gives the place to look next.
  size_t step(size_t at) {
    const std::string_view rest = text_.substr(at);
    if (rest.starts_with("<!--")) return hide(at + 4, find("-->", at + 4));
    if (rest.starts_with(":-")) return hide(at + 2, find(well_formed_ ? "}" : "\n", at));
    if (rest.starts_with("://")) {
      const size_t end =
          std::min(text_.find_first_of(well_formed_ ? "\n<" : "\n", at), text_.size());
      return hide_in_url(at + 3, end);
    }
    size_t end = at;
    while (end < text_.size() && (is_word_character(text_[end]) || text_[end] == '-')) ++end;
    return end == at ? at + 1 : after_word(at, end);
  }

  size_t after_word(size_t start, size_t end) {
    const std::string_view word = text_.substr(start, end - start);
    const bool secret = names_a_secret(word);
    if (!secret && word != "url") return end;
    const size_t open = text_.find_first_not_of(" \t\n=", end);
    if (open == std::string_view::npos) return end;
    if (text_[open] != '"' && text_[open] != '\'') {
      const bool takes_value = !well_formed_ || contains(text_.substr(end, open - end), "=") ||
                               (start > 0 && text_[start - 1] == '<');
      return secret && takes_value ? hide(open, find("\n", open)) : end;
    }
    const size_t close = find(text_.substr(open, 1), open + 1);
    if (is_plain_variable(text_.substr(open + 1, close - open - 1))) return close;
    const size_t stop = well_formed_ ? close : find("\n", close);
    return secret ? hide(open + 1, stop) : hide_in_url(open + 1, stop);
  }

  size_t hide_in_url(size_t start, size_t end) {
    const std::string_view url = text_.substr(start, end - start);
    const size_t scheme = url.find("://");
    const size_t colon = url.find(':', scheme < url.find('@') ? scheme + 3 : 0);
    const size_t last_at = url.rfind('@');
    if (last_at != std::string_view::npos && colon < last_at) {
      hide(start + colon + 1, start + last_at);
    }
    const size_t query = url.find_first_of("?;");
    if (query != std::string_view::npos) hide(start + query + 1, end);
    // Whatever else the stretch holds is looked at too, but not as a URL again.
    for (size_t at = start; at < end && at < text_.size();) {
      at = text_.substr(at).starts_with("://") || text_.substr(at).starts_with("url") ? at + 3
                                                                                      : step(at);
    }
    return std::max(start, end);
  }

  std::string_view text_;
  bool well_formed_;
  std::vector<bool> secret_;
};

}  // namespace

std::vector<bool> find_secrets(std::string_view text, bool well_formed) {
  return SecretFinder(text, well_formed).run();
}

}  // namespace dimsmith
