#include "feedmill/serialization/sparse_tensors_map.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/effects.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/serialization/sparse_batches.h"

namespace feedmill {
namespace {

constexpr int64_t kNoOwner = 0;

struct Entry {
  std::shared_ptr<const Column> column;
  int64_t row;
  int64_t owner;  // The session that frees the entry when it closes.

  int64_t nbytes() const {
    int64_t bytes = 0;
    for (const DenseColumn& part : column->parts) {
      bytes += part.values.slice(part.layout.begin(row), part.layout.count(row)).nbytes();
    }
    return bytes;
  }
};

class SparseStore : public Store {
 public:
  explicit SparseStore(std::string name) : name_(std::move(name)) {}

  std::string describe() const override { return name_; }

  /// Returns the first of consecutive handles.
  int64_t add(const std::shared_ptr<const Column>& column, int64_t owner) {
    const std::lock_guard lock(mutex_);
    const int64_t first = std::exchange(next_handle_, next_handle_ + column->rows());
    for (int64_t row = 0; row < column->rows(); ++row) {
      entries_.emplace(first + row, Entry{column, row, owner});
    }
    return first;
  }

  void remove(int64_t first, int64_t count) {
    const std::lock_guard lock(mutex_);
    for (int64_t i = 0; i < count; ++i) entries_.erase(first + i);
  }

  /// All of the entries, or an error and none.
  std::vector<Entry> take(Dims handles, ItemCheck& check) {
    std::vector<Entry> taken;
    taken.reserve(handles.size());
    const std::lock_guard lock(mutex_);
    for (const int64_t handle : handles) {
      try {
        const auto found = entries_.find(handle);
        if (found == entries_.end()) throw why_missing(handle, handles.first(taken.size()));
        check(found->second.column->dtype(), found->second.column->rank());
        taken.push_back(std::move(found->second));
        entries_.erase(found);
      } catch (Error& error) {
        error.add_context(fmt::format("handle {}", handle));
        for (size_t i = 0; i < taken.size(); ++i) entries_.emplace(handles[i], taken[i]);
        throw;
      }
    }
    return taken;
  }

  void put_back(Dims handles, const std::vector<Entry>& entries) {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < entries.size(); ++i) entries_.emplace(handles[i], entries[i]);
  }

  void release(const Session& session) override {
    const std::lock_guard lock(mutex_);
    boost::unordered::erase_if(entries_,
                               [&](const auto& item) { return item.second.owner == session.id(); });
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    entries_ = {};
  }

  int64_t size() {
    const std::lock_guard lock(mutex_);
    return std::ssize(entries_);
  }

  int64_t nbytes() {
    const std::lock_guard lock(mutex_);
    int64_t bytes = 0;
    for (const auto& [handle, entry] : entries_) bytes += entry.nbytes();
    return bytes;
  }

 private:
  /// Maps count from far apart, so that one map's handle is unknown to another.
  static int64_t fresh_range() {
    static std::atomic<int64_t> maps = 0;
    return (maps++ % ((1 << 22) - 1) + 1) << 40;
  }

  Error why_missing(int64_t handle, Dims earlier) const {
    if (std::ranges::contains(earlier, handle)) {
      return data_error("it is repeated");
    }
    if (handle >= first_handle_ && handle < next_handle_) {
      return data_error("it was already taken or cleared");
    }
    return data_error("it is unknown to this map");
  }

  const std::string name_;
  const int64_t first_handle_ = fresh_range();
  ForkSafeMutex mutex_;
  int64_t next_handle_ = first_handle_;
  boost::unordered_flat_map<int64_t, Entry> entries_;
};

SparseStore& store_of(const std::shared_ptr<Resource>& resource) {
  return static_cast<SparseStore&>(*resource);
}

Array add_rows(const Call& call, Column rows) {
  const auto store = call.op.resource<SparseStore>("self");
  const Session* session = call.effects.session();
  const bool owned = session != nullptr && session->is_closed_loop(*store);
  const int64_t count = rows.rows();
  Array handles = Array::allocate(DType::int64, count);
  const int64_t first =
      store->add(std::make_shared<const Column>(std::move(rows)), owned ? session->id() : kNoOwner);
  call.effects.on_rollback([=] { store->remove(first, count); });
  for (int64_t i = 0; i < count; ++i) handles.mutable_data<int64_t>()[i] = first + i;
  return handles;
}

ElementSpec take_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "handles");
  expect_dtype(args[0], DType::int64, "handles");
  expect_rank(args[0], 1, "handles");
  return stacked_items_spec(op, *args[0].shape);
}

Columns take_kernel(const Call& call) {
  const auto store = call.op.resource<SparseStore>("self");
  const DenseColumn input = call.args[0].stored().unrepeated();
  const auto* first = input.values.data<int64_t>();
  std::vector<int64_t> handles(first, first + input.values.size());
  ItemCheck check(call.op, 1);
  if (handles.empty()) return stack_sparse(check.no_items(), input.layout);

  const auto entries = std::make_shared<std::vector<Entry>>(store->take(handles, check));
  call.effects.on_rollback(
      [=, handles = std::move(handles)] { store->put_back(handles, *entries); });
  if (Session* session = call.effects.session()) {
    const auto is_foreign = [&](const Entry& entry) { return entry.owner != session->id(); };
    if (std::any_of(entries->begin(), entries->end(), is_foreign)) session->note_outside_handle();
  }
  RowCollector rows;
  for (const Entry& entry : *entries) rows.add(*entry.column, entry.row);
  return stack_sparse(rows.finish(), input.layout);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_tensors_map_ops() {
  define_op(
      "SparseTensorsMap.add(self: object, sp_input)", "One handle.",
      [](const Op&, Specs args) -> ElementSpec {
        expect_kind(args[0], Kind::sparse, "sp_input");
        return Spec::dense(DType::int64, {});
      },
      [](const Call& call) -> Columns {
        return DenseColumn::scalars(add_rows(call, std::move(call.args[0])));
      })
      .store_access = StoreAccess::adds;
  define_op(
      "SparseTensorsMap.add_many(self: object, sp_input)",
      "A handle for each slice along the first dimension.",
      [](const Op&, Specs args) -> ElementSpec {
        expect_kind(args[0], Kind::sparse, "sp_input");
        expect_min_rank(args[0], 1, "sp_input");
        return Spec::dense(DType::int64, args[0].shape->before_axis(1));
      },
      [](const Call& call) -> Columns {
        Slices slices = slices_of(call.args[0]);
        return DenseColumn{std::move(slices.groups), add_rows(call, std::move(slices.rows))};
      })
      .store_access = StoreAccess::adds;
  define_op(
      "SparseTensorsMap.take_many(self: object, handles: tensor[int64], dtype: dtype = None, rank: "
      "int = None)",
      "Removes the entries of a vector of handles, and stacks them. A failure removes nothing. "
      "`dtype` and `rank` are the result's. They are checked if given, and an empty batch needs "
      "both.",
      take_rule, take_kernel)
      .store_access = StoreAccess::takes;
}

}  // namespace

SparseTensorsMap::SparseTensorsMap() : store_(std::make_shared<SparseStore>("a private map")) {}

SparseTensorsMap SparseTensorsMap::shared(const std::string& shared_name,
                                          const std::string& container) {
  if (shared_name.empty()) throw argument_error("SparseTensorsMap.shared: shared_name is empty");
  static ForkSafeMutex mutex;
  static auto* const maps = new std::map<std::string, std::shared_ptr<Resource>>;
  const std::string name = fmt::format("the map {} in {}", quote(shared_name, shared_name.size()),
                                       quote(container, container.size()));
  const std::lock_guard lock(mutex);
  auto& store = (*maps)[name];
  if (!store) store = std::make_shared<SparseStore>(name);
  return SparseTensorsMap(store);
}

int64_t SparseTensorsMap::size() const { return store_of(store_).size(); }

int64_t SparseTensorsMap::nbytes() const { return store_of(store_).nbytes(); }

void SparseTensorsMap::clear() const { store_of(store_).clear(); }

}  // namespace feedmill
