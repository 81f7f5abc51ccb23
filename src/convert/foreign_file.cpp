#include "convert/foreign_file.h"

#include <algorithm>

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"

namespace dimsmith {
namespace {

constexpr size_t kLargest = size_t{16} << 20U;
constexpr int kDeepest = 100;

struct DepthGuard : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < kDeepest; }
};

}  // namespace

std::string read_foreign_file(const fs::path& file) {
  const File opened(file, O_RDONLY);
  if (opened.size() > kLargest) fail("the file is larger than the limit of 16 MiB");
  return opened.read_at(0, opened.size());
}

pugi::xml_document read_foreign_xml(const fs::path& file, unsigned options) {
  const std::string bytes = read_foreign_file(file);
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size(), options);
  if (!result) {
    const auto line = 1 + std::ranges::count(bytes.substr(0, result.offset), '\n');
    fail("malformed XML in line {}: {}", line, to_lower(result.description()));
  }
  DepthGuard guard;
  if (!document.traverse(guard)) fail("its elements nest deeper than the limit of {}", kDeepest);
  return document;
}

}  // namespace dimsmith
