#include "project/download_reader.h"

#include <algorithm>

#include "base/secrets.h"
#include "base/size.h"
#include "project/attributes.h"
#include "project/url.h"
#include "project/web_url.h"

namespace dimsmith {
namespace {

/// No message shows a URL or a header, but a server may put what it was sent into its answer.
/// Shorter words, such as `csv` or a date, would be masked wherever they stand.
void register_long_values(std::string_view query) {
  constexpr size_t kShortest = 12;
  for (const std::string& part : split(query, '&')) {
    const std::string value = part.substr(part.find('=') + 1);
    if (value.size() >= kShortest) register_secret(value);
  }
}

bool is_header_name(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("!#$%&'*+-.^_`|~", {&c, 1});
  });
}

}  // namespace

Attribute url_attribute(Download& download) {
  return {"url", [&download](const Element& element, const LocatedText& value) {
            const auto pieces = element.variables().expand(value, 0, value.text.size());
            if (!pieces) return false;
            download.url = assemble_url(*pieces);
            const WebUrl url(download.url);
            register_secret(url.password());
            register_long_values(url.query());
            return true;
          }};
}

Attribute max_size_attribute(Download& download) {
  return attribute::custom("max-size", [&download](const std::string& value) {
    download.max_bytes = parse_size(value).value_or(0);
    if (download.max_bytes == 0) fail("'max-size' is like 500MB or 20GB");
  });
}

void read_header(Element& element, Download& download) {
  using namespace attribute;
  std::string name;
  std::string value;
  element.read({required(label("name", name)), required(text("value", value))});
  if (!is_header_name(name)) {
    throw element.error("name", "a header's name has only letters, digits and marks such as -");
  }
  if (has({"content-length", "transfer-encoding", "range"}, to_lower(name))) {
    throw element.error("name", "that header would change which bytes are sent or received");
  }
  value = trim(value);
  if (std::ranges::any_of(value,
                          [](unsigned char c) { return c != '\t' && std::iscntrl(c) != 0; })) {
    throw element.error("value", "a header's value cannot hold a line break or control character");
  }
  if (!to_lower(name).starts_with("accept") &&
      !has({"content-type", "user-agent"}, to_lower(name))) {
    register_secret(value);
    register_secret(value.substr(value.rfind(' ') + 1));
  }
  download.headers.push_back(name + ": " + value);
}

}  // namespace dimsmith
