#include "pipeline/schedule.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace dimsmith {

void Schedule::add(const std::vector<Claim>& claims) {
  const size_t task = tasks_.size();
  tasks_.emplace_back();
  const auto follow = [&](size_t earlier) {
    if (earlier != task && tasks_[earlier].followers.insert(task).second) ++tasks_[task].awaited;
  };
  for (const Claim& claim : claims) {
    Holders& holders = holders_[claim.resource];
    if (holders.exclusive) follow(*holders.exclusive);
    if (claim.is_shared) {
      holders.shared.push_back(task);
    } else {
      for (const size_t earlier : std::exchange(holders.shared, {})) follow(earlier);
      holders.exclusive = task;
    }
  }
}

void Schedule::run(size_t workers, const std::function<void(size_t, size_t)>& work) {
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr failure;
  std::set<size_t> ready;
  size_t left = tasks_.size();
  for (size_t task = 0; task < tasks_.size(); ++task) {
    if (tasks_[task].awaited == 0) ready.insert(task);
  }
  const auto serve = [&](size_t worker) {
    for (std::unique_lock lock(mutex);; changed.notify_all()) {
      changed.wait(lock, [&] { return failure || left == 0 || !ready.empty(); });
      if (failure || left == 0) return;
      const size_t task = ready.extract(ready.begin()).value();
      lock.unlock();
      try {
        work(task, worker);
        lock.lock();
      } catch (...) {
        lock.lock();
        failure = std::current_exception();
      }
      --left;
      for (const size_t follower : tasks_[task].followers) {
        if (--tasks_[follower].awaited == 0) ready.insert(follower);
      }
    }
  };
  std::vector<std::jthread> helpers;
  for (size_t worker = 1; worker < std::min(workers, tasks_.size()); ++worker)
    helpers.emplace_back(serve, worker);
  serve(0);
  helpers.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace dimsmith
