#pragma once

#include <atomic>
#include <mutex>
#include <stop_token>

#include "feedmill/ops/op.h"

namespace feedmill {

class Session;

/// A resource that ops add entries to and take entries from.
class Store : public Resource {
 public:
  /// Frees the entries that were added on behalf of `session`.
  virtual void release(const Session& session) = 0;
};

struct StoreUse {
  std::shared_ptr<Store> store;
  StoreAccess access;
};

/// What one run of a pipeline has to do with stores. Safe from many threads.
class Session {
 public:
  /// A rehearsal undoes all its effects when it closes.
  Session(std::vector<StoreUse> uses, bool is_rehearsal);

  int64_t id() const { return id_; }
  /// Whether the pipeline both adds to the store and takes from it.
  bool is_closed_loop(const Store& store) const;
  /// Whether the pipeline leaves handles to, or uses up handles of, the world outside it.
  bool has_outside_effects() const;

  void note_outside_handle() { took_outside_handle_ = true; }
  /// Whether a restored run would need entries that it cannot add itself.
  bool depends_on_outside_handles() const;

  /// Frees what is left in closed loops, now and whenever a straggling task adds more.
  void close();

 private:
  friend class Effects;
  void commit(std::vector<std::function<void()>> undo_steps);

  const int64_t id_;
  const std::vector<StoreUse> uses_;
  const bool is_rehearsal_;
  std::atomic<bool> took_outside_handle_ = false;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  std::vector<std::function<void()>> rehearsed_;
};

/// The effects of one evaluation, which are undone unless it is committed. So a failed element
/// changes no store, and the engine may try rows again to find the one at fault.
class Effects {
 public:
  /// `session` is null outside a pipeline.
  explicit Effects(Session* session, std::stop_token stop = {})
      : session_(session), stop_(std::move(stop)) {}
  Effects(const Effects&) = delete;
  Effects& operator=(const Effects&) = delete;
  ~Effects();

  Session* session() const { return session_; }
  /// For a kernel that waits.
  const std::stop_token& stop() const { return stop_; }
  void on_rollback(std::function<void()> undo) { undo_steps_.push_back(std::move(undo)); }
  void commit();

 private:
  Session* session_;
  std::stop_token stop_;
  std::vector<std::function<void()>> undo_steps_;
};

}  // namespace feedmill
