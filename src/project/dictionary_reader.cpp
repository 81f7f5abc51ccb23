#include "project/attributes.h"
#include "project/definitions.h"

namespace dimsmith {
namespace {

void store_lifetime(const std::string& value, Dictionary& dictionary) {
  const Strings ends = split(value, '-');
  const auto shortest = parse_number<uint32_t>(ends.front());
  const auto longest = parse_number<uint32_t>(ends.back());
  if (ends.size() > 2 || !shortest || !longest || *shortest > *longest) {
    fail("'lifetime' must be seconds, such as 300, or a rising range, such as 3600-86400");
  }
  dictionary.lifetime_min = *shortest;
  dictionary.lifetime_max = *longest;
}

}  // namespace

void read_dictionary(Element& root, Definitions& definitions) {
  using namespace attribute;
  Dictionary dictionary;
  dictionary.origin = root.origin();
  const Transform* transform = nullptr;
  const auto store_from = [&](const std::string& name) {
    transform = &definitions.transforms.at(name).item;
    dictionary.from = name;
  };
  root.read({
      label("name", dictionary.name),
      required(custom("from", store_from)),
      list("key", dictionary.key),
      word("layout", dictionary.layout, {"auto", "flat", "hashed", "complex_key_hashed"}),
      custom("lifetime", [&](const std::string& value) { store_lifetime(value, dictionary); }),
  });
  settle_name(dictionary.name, root);
  if (transform != nullptr && transform->dimension) {
    root.forbid({"key"}, fmt::format("comes from the dimension at {}; leave it out here",
                                     transform->dimension->origin));
  } else if (transform != nullptr && !root.has("key")) {
    throw root.error("", fmt::format("<dictionary> needs 'key', since transform '{}' has no "
                                     "<dimension>",
                                     transform->name));
  }
  definitions.dictionaries.add(std::move(dictionary), root);
}

}  // namespace dimsmith
