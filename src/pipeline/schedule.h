#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dimsmith {

/// Something that a task uses, by any name. Only shared claims on it can be held together.
struct Claim {
  std::string resource;
  bool is_shared = false;
};

/// Runs tasks side by side. Two whose claims clash run in the order in which they were added, so
/// none ever waits for another once it has begun.
class Schedule {
 public:
  /// Tasks are numbered from 0.
  void add(const std::vector<Claim>& claims);
  /// Calls `work` for each task, on up to that many workers, of which 0 is this thread. If a call
  /// throws, no more begin, and this throws the same once the others have ended.
  void run(size_t workers, const std::function<void(size_t task, size_t worker)>& work);

 private:
  struct Task {
    size_t awaited = 0;
    std::set<size_t> followers;
  };
  struct Holders {
    std::optional<size_t> exclusive;
    std::vector<size_t> shared;  ///< Those after it.
  };

  std::vector<Task> tasks_;
  std::map<std::string, Holders> holders_;
};

}  // namespace dimsmith
