#include "dictionary/layout.h"

#include <bit>

#include "base/error.h"

namespace dimsmith {
namespace {

constexpr const char* kComplex = "complex_key_hashed";
/// ClickHouse's default bound on the keys of a flat dictionary.
constexpr uint64_t kFlatKeys = 500'000;

/// Why the key cannot be a simple one, which is a UInt64; empty if it can.
std::string why_not_simple(const DictionaryRows& rows, const Profile& profile) {
  if (rows.integer_key() == nullptr) {
    return fmt::format("the key ({}) is not a single integer", join(rows.key));
  }
  if (!profile.has_negative_key) return {};
  return fmt::format("the key '{}' has negative values", rows.key.front());
}

/// A flat dictionary has a slot for every number up to its largest key.
bool is_dense(const Profile& profile, uint64_t slots_per_row) {
  constexpr uint64_t kInitialSlots = 1024;
  return profile.largest_key < kInitialSlots + profile.rows * slots_per_row;
}

DictionaryLayout flat(const Profile& profile, const Capabilities& server) {
  if (profile.largest_key < kFlatKeys) return {"flat"};
  if (!server.sized_flat || !is_dense(profile, 100)) {
    fail(R"(the key {} is too large for layout="flat" with {}; set layout="hashed")",
         profile.largest_key, count_of(profile.rows, "row"));
  }
  // Rounded up, so that the config does not change with every new key.
  return {"flat", {{"max_array_size", std::to_string(std::bit_ceil(profile.largest_key + 1))}}};
}

}  // namespace

DictionaryLayout choose_layout(const std::string& wanted, const DictionaryRows& rows,
                               const Profile& profile, const Capabilities& server,
                               std::optional<bool> had_complex_key) {
  const std::string obstacle = why_not_simple(rows, profile);
  if (wanted == "auto" && had_complex_key.value_or(!obstacle.empty())) return {kComplex};
  if (DictionaryLayout stated{wanted}; stated.has_complex_key()) return stated;
  if (!obstacle.empty()) {
    fail(R"({}, but {} a simple key; set layout="{}" and pass dictGet the key as a tuple)",
         obstacle,
         wanted == "auto" ? "the published dictionary has" : "the layout " + wanted + " needs",
         kComplex);
  }
  if (wanted == "flat") return flat(profile, server);
  if (wanted != "auto") return {wanted};
  const bool fits = server.sized_flat || profile.largest_key < kFlatKeys;
  return fits && is_dense(profile, 3) ? flat(profile, server) : DictionaryLayout{"hashed"};
}

}  // namespace dimsmith
