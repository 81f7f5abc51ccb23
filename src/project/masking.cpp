#include "project/masking.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "project/variables.h"

namespace dimsmith {
namespace {

/// Misspellings count, since they are what an error points at.
bool names_a_secret(std::string_view word) {
  const std::string name = to_lower(word);
  const auto endings = {"pass", "passphrase", "password", "passwd", "pw",
                        "pwd",  "token",      "secret",   "auth",   "credentials"};
  return std::ranges::any_of(endings, [&](const char* end) { return name.ends_with(end); }) ||
         !did_you_mean(name, {"password", "token"}).empty();
}

bool is_plain_variable(std::string_view value) {
  return value.starts_with("${") && value.ends_with('}') &&
         is_variable_name(value.substr(2, value.size() - 3));
}

bool starts_with_port(std::string_view text) {
  return parse_number<uint16_t>(text.substr(0, text.find_first_of("/\"'"))).has_value();
}

/// Every place is judged by itself, so one that is misread can hide too much but never too little.
class SecretFinder {
 public:
  SecretFinder(std::string_view text, bool well_formed)
      : text_(text), well_formed_(well_formed), hidden_until_(text.size() + 1) {}

  std::vector<bool> run() {
    std::vector<bool> secret(text_.size());
    size_t until = 0;
    for (size_t at = 0; at < text_.size(); ++at) {
      look_at(at);
      until = std::max(until, hidden_until_[at]);
      secret[at] = at < until;
    }
    return secret;
  }

 private:
  /// Remembers its answers, so that a long line is not searched over and over.
  size_t find(std::string_view part, size_t from) {
    auto& [searched_from, found] = last_search_[part];
    if (from < searched_from || from >= found) {
      searched_from = from;
      found = std::min(text_.find(part, from), text_.size());
    }
    return found;
  }

  void hide(size_t from, size_t to) { hidden_until_[from] = std::max(hidden_until_[from], to); }

  bool in_name(size_t at) const { return is_word_character(text_[at]) || text_[at] == '-'; }

  void look_at(size_t at) {
    const std::string_view rest = text_.substr(at);
    if (rest.starts_with('<')) in_header_ = has({"<head", "<opti"}, to_lower(rest.substr(0, 5)));
    if (rest.starts_with('<')) in_alert_ = to_lower(rest.substr(0, 3)) == "<al";
    if (rest.starts_with("<!--")) hide(at + 4, find("-->", at + 4));
    if (rest.starts_with(":-")) hide(at + 2, find(well_formed_ ? "}" : "\n", at));
    if (rest.starts_with("://") && at >= url_end_) {
      hide_in_url(at, std::min(find("\n", at), well_formed_ ? find("<", at) : text_.size()));
    }
    if (in_name(at) && (at == 0 || !in_name(at - 1))) look_at_word(at);
  }

  void look_at_word(size_t start) {
    size_t end = start;
    while (end < text_.size() && in_name(end)) ++end;
    const std::string_view word = text_.substr(start, end - start);
    const bool is_webhook =
        in_alert_ && text_[start - 1] != '<' && !has({"on", "max-age", "ca-file"}, word);
    const bool secret = names_a_secret(word) || is_webhook ||
                        (in_header_ && word != "name" && text_[start - 1] != '<');
    if (!secret && word != "url") return;
    const size_t open = text_.find_first_not_of(" \t\n=", end);
    if (open == std::string_view::npos) return;
    const bool is_tag = start > 0 && text_[start - 1] == '<';
    if (well_formed_ && !is_tag && !contains(text_.substr(end, open - end), "=")) return;

    if (text_[open] != '"' && text_[open] != '\'') return hide(open, find("\n", open));
    const size_t close = find(text_.substr(open, 1), open + 1);
    if (is_plain_variable(text_.substr(open + 1, close - open - 1))) return;
    const size_t stop = well_formed_ ? close : find("\n", close);
    if (secret) return hide(open + 1, stop);
    if (stop > url_end_) hide_in_url(open + 1, stop);
  }

  void hide_in_url(size_t start, size_t end) {
    const std::string_view url = text_.substr(start, end - start);
    size_t colon = url.find(':');
    if (colon == url.find("://") && colon < url.size()) colon = url.find(':', colon + 1);
    const size_t last_at = url.rfind('@');
    if (last_at < url.size() && colon < last_at) {
      hide(start + colon + 1, start + last_at);
    } else if (colon < url.find('[') && !starts_with_port(url.substr(colon + 1))) {
      hide(start + colon + 1, end);
    }
    const size_t options = url.find_first_of("?;");
    if (options < url.size()) hide(start + options + 1, end);
    url_end_ = end;
  }

  std::string_view text_;
  bool well_formed_;
  std::vector<size_t> hidden_until_;  ///< By the place where a hidden stretch starts.
  size_t url_end_ = 0;
  bool in_alert_ = false;   ///< All of its URL is a secret.
  bool in_header_ = false;  ///< Or in an <option>, which may be a password too.
  std::map<std::string_view, std::pair<size_t, size_t>> last_search_;
};

}  // namespace

std::vector<bool> find_secrets(std::string_view text, bool well_formed) {
  return SecretFinder(text, well_formed).run();
}

}  // namespace dimsmith
