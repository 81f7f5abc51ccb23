#include "dictionary/layout.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace dimsmith {
namespace {

const std::string kComplex = "complex_key_";
const Strings kSimpleLayouts = {"flat",  "hashed",    "sparse_hashed", "hashed_array",
                                "cache", "ssd_cache", "range_hashed",  "direct"};
/// ClickHouse's default bound on the keys of a flat dictionary.
constexpr uint64_t kFlatKeys = 500'000;
constexpr const char* kCacheCells = "100000";

class Chooser {
 public:
  Chooser(const DictionaryRows& rows, const Profile& profile, const Capabilities& server)
      : rows_(rows), profile_(profile), server_(server) {}

  DictionaryLayout stated(const Dictionary& dictionary) const {
    const std::string& name = dictionary.layout;
    if (has(kSimpleLayouts, name)) require_simple_key("the layout " + name + " needs");
    if (name == "ip_trie" && (rows_.key.size() != 1 || rows_.schema[0].type.kind != Kind::String)) {
      fail("the layout ip_trie needs a key of one String column, with values like 10.0.0.0/8");
    }
    DictionaryLayout layout{name, name.starts_with(kComplex) || !why_not_simple().empty(),
                            dictionary.options, "the project states it"};
    if (name == "flat" && !layout.options.contains("max_array_size")) size_flat(layout);
    if (name.ends_with("cache") && !name.ends_with("ssd_cache")) {
      layout.options.emplace("size_in_cells", kCacheCells);
    }
    return layout;
  }

  /// `keys_are_known` is false if ClickHouse may load keys that we have not seen.
  DictionaryLayout automatic(std::optional<bool> had_complex_key, bool keys_are_known) const {
    const std::string obstacle = why_not_simple();
    if (had_complex_key.value_or(!obstacle.empty())) {
      if (rows_.range && !server_.modern_layouts) {
        fail(
            "ClickHouse {} has ranges only by one integer that is not negative, and the key is "
            "({})",
            server_.version, join(rows_.key));
      }
      DictionaryLayout layout =
          hashed(obstacle.empty() ? "the published dictionary has a complex key" : obstacle);
      layout.name = kComplex + layout.name;
      layout.complex_key = true;
      return layout;
    }
    require_simple_key("the published dictionary has");
    if (rows_.range) return hashed("the key is one integer");
    if (!keys_are_known) return hashed("the table may get any key before ClickHouse reads it");
    const std::string keys =
        fmt::format("{} up to {}", count_of(profile_.rows, "key"), profile_.largest_key);
    if (!is_dense(3)) return hashed(keys + " would leave most of an array empty");
    if (!server_.modern_layouts && profile_.largest_key >= kFlatKeys) {
      return hashed(
          fmt::format("{} are too many for flat on ClickHouse {}", keys, server_.version));
    }
    DictionaryLayout layout{.name = "flat", .reason = keys + " fit an array, which is the fastest"};
    size_flat(layout);
    return layout;
  }

 private:
  /// Why the key cannot be a simple one, which is a UInt64; empty if it can.
  std::string why_not_simple() const {
    if (rows_.integer_key() == nullptr) {
      return fmt::format("the key ({}) is not a single integer", join(rows_.key));
    }
    if (!profile_.has_negative_key) return {};
    return fmt::format("the key '{}' has negative values", rows_.key.front());
  }

  void require_simple_key(const std::string& because) const {
    if (why_not_simple().empty()) return;
    fail(R"({}, but {} a simple key; set layout="{}{}" and pass dictGet the key as a tuple)",
         why_not_simple(), because, kComplex, rows_.range ? "range_hashed" : "hashed");
  }

  /// A flat dictionary has a slot for every number up to its largest key.
  bool is_dense(uint64_t slots_per_row) const {
    constexpr uint64_t kInitialSlots = 1024;
    return profile_.largest_key < kInitialSlots + profile_.rows * slots_per_row;
  }

  /// Both sizes are rounded up, so that the config does not change with every new key.
  void size_flat(DictionaryLayout& layout) const {
    const uint64_t largest = profile_.largest_key;
    if (largest < kFlatKeys) return;
    if (!server_.modern_layouts || !is_dense(100)) {
      fail(R"(the key {} is too large for layout="flat" with {}; set layout="hashed")", largest,
           count_of(profile_.rows, "row"));
    }
    layout.options["max_array_size"] = std::to_string(std::bit_ceil(largest + 1));
    // Growing the arrays key by key takes a quarter of a load's time.
    const uint64_t step = std::bit_floor(largest) / 8;
    layout.options.emplace("initial_array_size", std::to_string((largest / step + 1) * step));
  }

  DictionaryLayout hashed(const std::string& reason) const {
    if (rows_.range) return {.name = "range_hashed", .reason = reason + ", and it has ranges"};
    const size_t attributes = rows_.schema.size() - rows_.key.size();
    if (attributes < 2 || !server_.modern_layouts) return {.name = "hashed", .reason = reason};
    return {.name = "hashed_array",
            .reason =
                fmt::format("{}, and {} attributes can share one hash table", reason, attributes)};
  }

  const DictionaryRows& rows_;
  const Profile& profile_;
  const Capabilities& server_;
};

}  // namespace

DictionaryLayout choose_layout(const Dictionary& dictionary, const DictionaryRows& rows,
                               const Profile& profile, const Capabilities& server,
                               std::optional<bool> had_complex_key) {
  const Chooser chooser(rows, profile, server);
  DictionaryLayout layout =
      dictionary.layout == "auto"
          ? chooser.automatic(had_complex_key, dictionary.feed != Dictionary::Feed::Direct)
          : chooser.stated(dictionary);
  if (std::ranges::any_of(dictionary.attributes, &AttributeRule::hierarchical) &&
      (layout.complex_key || rows.range)) {
    fail("a hierarchy needs a key of one integer and no ranges, but the layout is {}: {}",
         layout.name, layout.reason);
  }
  return layout;
}

}  // namespace dimsmith
