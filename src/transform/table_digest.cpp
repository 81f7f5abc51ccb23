#include "transform/table_digest.h"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include <fmt/core.h>
#include <xxhash.h>

#include "transform/change_column.h"

namespace dimsmith {
namespace {

constexpr uint64_t kBucketRows = 4096;
/// SQLite takes no more than 500 SELECTs in one UNION.
constexpr uint64_t kMostBuckets = 400;
constexpr uint64_t kMostKeysCompared = 4'000'000;
constexpr size_t kMostPlacesFetched = 20'000;

Column hash_column() { return {"dimsmith_hash", Type::integer(64)}; }

}  // namespace

/// Divides rows by their places, the same way here and in the database.
class TableDigest::Buckets {
 public:
  /// One for all rows.
  explicit Buckets(const TableDigest& digest) : digest_(digest) {}

  Buckets(const TableDigest& digest, const KeptCopy& copy) : digest_(digest) {
    count_ = std::clamp<uint64_t>(copy.rows() / kBucketRows, 1, kMostBuckets);
    if (!digest.is_ranged_) return;
    bounds_ = copy.sample_of_places(std::max(kBucketRows, copy.rows() / kMostBuckets));
    std::ranges::sort(bounds_);
    bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
    bounds_.resize(std::min<size_t>(bounds_.size(), kMostBuckets + kMostBuckets / 5));
    count_ = bounds_.size() + 1;
  }

  size_t count() const { return count_; }

  size_t of(const KeptRow& row) const {
    if (bounds_.empty()) return count_ == 1 ? 0 : row.place % count_;
    // Neighbours in a copy are mostly neighbours in the table.
    const bool is_in_last = (last_ == 0 || bounds_[last_ - 1] <= row.place) &&
                            (last_ == bounds_.size() || row.place < bounds_[last_]);
    if (!is_in_last)
      last_ = static_cast<size_t>(std::ranges::upper_bound(bounds_, row.place) - bounds_.begin());
    return last_;
  }

  /// A SELECT of `bucket`, `n` and `total`.
  std::string sums() const {
    const auto select = [&](const std::string& bucket, const std::string& condition) {
      return fmt::format("SELECT {} AS bucket, count(*) AS n, sum({}) AS total FROM {}", bucket,
                         digest_.hash_, digest_.rows_where(condition));
    };
    if (count_ == 1) return select("0", "");
    if (bounds_.empty()) return select(remainder(), "") + " GROUP BY 1";
    Strings selects;
    for (size_t i = 0; i < count_; ++i) selects.push_back(select(std::to_string(i), range(i, i)));
    return join(selects, " UNION ALL ");
  }

  /// For the rows of the chosen ones.
  std::string condition(const std::vector<bool>& chosen) const {
    if (std::ranges::all_of(chosen, std::identity())) return {};
    Strings parts;
    for (size_t i = 0; i < count_; ++i) {
      if (!chosen[i]) continue;
      const size_t first = i;
      while (!bounds_.empty() && i + 1 < count_ && chosen[i + 1]) ++i;
      parts.push_back(bounds_.empty() ? std::to_string(i) : range(first, i));
    }
    return bounds_.empty() ? fmt::format("{} IN ({})", remainder(), join(parts))
                           : join(parts, " OR ");
  }

 private:
  std::string remainder() const { return fmt::format("({}) % {}", digest_.place_, count_); }

  std::string range(size_t first, size_t last) const {
    Strings ends;
    if (first > 0) ends.push_back(digest_.place_ + " >= " + digest_.spelled(bounds_[first - 1]));
    if (last < bounds_.size())
      ends.push_back(digest_.place_ + " < " + digest_.spelled(bounds_[last]));
    return join(ends, " AND ");
  }

  const TableDigest& digest_;
  size_t count_ = 1;
  std::vector<uint64_t> bounds_;
  mutable size_t last_ = 0;
};

TableDigest::TableDigest(Database& database, std::string table, std::string condition, Schema key,
                         const Schema& hashed, bool key_is_indexed, Zone zone)
    : database_(database),
      table_(std::move(table)),
      condition_(std::move(condition)),
      key_(std::move(key)),
      hash_(database.row_hash(hashed)),
      zone_(std::move(zone)),
      // A condition would be worked out anew for each range.
      is_ranged_(key_is_indexed && condition_.empty() && key_[0].type.kind == Kind::Integer &&
                 !key_[0].type.nullable),
      place_(is_ranged_ ? database.name(key_[0].name) : hash_),
      place_bias_(is_ranged_ && key_[0].type.is_signed ? uint64_t{1} << 63U : 0) {}

Schema TableDigest::with_hash(const Schema& columns) const {
  Schema all = key_;
  all.push_back(hash_column());
  const Strings key = names_of(key_);
  std::ranges::copy_if(columns, std::back_inserter(all),
                       [&](const Column& column) { return !has(key, column.name); });
  return all;
}

std::string TableDigest::from(const Schema& columns, const std::string& also) const {
  Strings values = spell_each(with_hash(columns),
                              [&](const Column& column) { return database_.name(column.name); });
  values[key_.size()].insert(0, hash_ + " AS ");
  return fmt::format("(SELECT {} FROM {}) q", join(values), rows_where(also));
}

std::string TableDigest::rows_where(const std::string& also) const {
  return filtered(table_, {condition_, also});
}

KeptRow TableDigest::describe(RowCursor& row) const {
  KeptRow kept{.hash = static_cast<uint64_t>(row.integer(key_.size()))};
  kept.place = is_ranged_ ? static_cast<uint64_t>(row.integer(0)) ^ place_bias_ : kept.hash;
  for (size_t i = 0; i < key_.size(); ++i) {
    if (row.is_null(i)) {
      ++kept.key;
    } else if (key_[i].type.kind == Kind::Integer) {
      const int64_t number = row.integer(i);
      kept.key = XXH3_64bits_withSeed(&number, sizeof number, kept.key);
    } else {
      const std::string_view text = row.text(i);
      kept.key = XXH3_64bits_withSeed(text.data(), text.size(), kept.key);
    }
  }
  return kept;
}

std::string TableDigest::spelled(uint64_t place) const {
  return place_bias_ == 0 ? std::to_string(place)
                          : std::to_string(static_cast<int64_t>(place ^ place_bias_));
}

std::vector<TableDigest::Sum> TableDigest::sums_of_table(const Buckets& buckets) const {
  const Type number = Type::integer(64);
  const RowStreamPtr rows =
      database_.read({{"bucket", number}, {"n", number}, {"total", number.with_nullable(true)}},
                     fmt::format("({}) q", buckets.sums()), {});
  std::vector<Sum> sums(buckets.count());
  for (RowCursor row(*rows); row.next();) {
    sums.at(static_cast<size_t>(row.integer(0))) = {static_cast<uint64_t>(row.integer(1)),
                                                    static_cast<uint64_t>(row.integer(2))};
  }
  return sums;
}

std::vector<TableDigest::Sum> TableDigest::sums_of_copy(KeptCopy& copy, const Buckets& buckets) {
  std::vector<Sum> sums(buckets.count());
  copy.scan([&](const KeptRow& row) {
    Sum& sum = sums[buckets.of(row)];
    ++sum.rows;
    sum.hashes += row.hash;
    return true;
  });
  return sums;
}

bool TableDigest::matches(KeptCopy& copy) const {
  return sums_of_copy(copy, Buckets(*this)).front() == total_;
}

TableDigest::Difference TableDigest::reconcile(KeptCopy& copy, bool expect_any) {
  if (!expect_any || key_.empty()) {
    total_ = sums_of_table(Buckets(*this)).front();
    if (matches(copy)) return {};
    if (key_.empty()) return {.any = true, .is_too_large = true};
  }
  const Buckets buckets(*this, copy);
  const std::vector<Sum> theirs = sums_of_table(buckets);
  const std::vector<Sum> ours = sums_of_copy(copy, buckets);
  std::vector<bool> differs;
  uint64_t keys = 0;
  total_ = {};
  for (size_t i = 0; i < theirs.size(); ++i) {
    total_ = {total_.rows + theirs[i].rows, total_.hashes + theirs[i].hashes};
    differs.push_back(theirs[i] != ours[i]);
    if (differs.back()) keys += theirs[i].rows;
  }
  if (theirs == ours) return {};
  if (keys > kMostKeysCompared) return {.any = true, .is_too_large = true};
  // One scan is faster than hundreds of ranges.
  if (keys > total_.rows / 2 && total_.rows <= kMostKeysCompared)
    differs.assign(differs.size(), true);
  return compare_keys(copy, buckets, differs);
}

TableDigest::Difference TableDigest::compare_keys(KeptCopy& copy, const Buckets& buckets,
                                                  const std::vector<bool>& differs) const {
  // With the place first, both sides are mostly in order already.
  const auto identity = [](const KeptRow& row) { return std::tie(row.place, row.key, row.hash); };
  std::vector<KeptRow> theirs;
  const RowStreamPtr rows =
      database_.read(with_hash({}), from({}, buckets.condition(differs)), zone_);
  for (RowCursor row(*rows); row.next();) theirs.push_back(describe(row));
  std::ranges::sort(theirs, {}, identity);
  std::vector<bool> is_kept(theirs.size());
  copy.scan([&](const KeptRow& row) {
    if (!differs[buckets.of(row)]) return true;
    auto at = static_cast<size_t>(std::ranges::lower_bound(theirs, identity(row), {}, identity) -
                                  theirs.begin());
    if (at == theirs.size() || identity(theirs[at]) != identity(row) || is_kept[at]) return false;
    is_kept[at] = true;
    return true;
  });
  std::set<uint64_t> places;
  for (size_t i = 0; i < theirs.size(); ++i) {
    if (!is_kept[i]) places.insert(theirs[i].place);
    if (places.size() > kMostPlacesFetched) return {.any = true, .is_too_large = true};
  }
  if (places.empty()) return {.any = true};
  return {.any = true,
          .missing = fmt::format(
              "({}) IN ({})", place_,
              join(spell_each(places, [&](uint64_t place) { return spelled(place); })))};
}

}  // namespace dimsmith
