// The pipelines of operator_pipelines.py: operators [FLAGS] COLUMNS BATCH_SIZE SCRATCH_DIR.
// operators.py runs this, after saving the columns as an expression.

#include <feedmill/feedmill.h>

#include "timing.h"

namespace fm = feedmill;

namespace {

constexpr int64_t kParts = 16;

struct Input {
  fm::Element columns;
  int64_t size;
  std::string folder;
  fm::Dataset rows = fm::from_tensor_slices(columns);
  int64_t count = rows.cardinality();
  fm::Expr id = fm::col("id");

  void add(const std::string& name, const std::function<fm::Dataset()>& build) const {
    add_pipeline(name, [=, this] { return build() | fm::batch(size); });
  }
  void add(const std::string& name, const fm::Transform& transform) const {
    add(name, [=, this] { return rows | transform; });
  }
};

void add_batching(const Input& in) {
  const int64_t window = std::max<int64_t>(in.size, 32);
  add_pipeline("single elements", [&] { return in.rows; });
  in.add("batch", [&] { return in.rows; });
  in.add("unbatch", [&] { return in.rows | fm::batch(in.size + 1) | fm::unbatch(); });
  add_pipeline("rebatch",
               [&] { return in.rows | fm::batch(in.size + 1) | fm::rebatch({in.size}); });
  add_pipeline("window", [&, window] {
    return in.rows | fm::window(window) | fm::flat_map([&](const fm::Element& fields) {
             const auto dataset = [](const fm::Value& field) { return fm::as_dataset(field); };
             return fm::zip(fields.map(dataset)) | fm::batch(in.size);
           });
  });
  add_pipeline("group_by_window", [&, window] {
    const auto batched = [&](const fm::Element& pair) {
      return fm::as_value(fm::as_dataset(pair[1]) | fm::batch(in.size));
    };
    return in.rows | fm::group_by_window(in.id % 2, batched, {.window_size = window});
  });
}

void add_sequences(const Input& in) {
  const auto add = [&](const std::string& name, const std::function<fm::Transform(int64_t)>& make) {
    add_pipeline(name, [&, make] {
      const fm::Dataset vectors = in.rows | fm::map(-fm::col("x"));
      int64_t longest = 0;
      for (const fm::Element& x : vectors) longest = std::max(longest, x.dense().size());
      return vectors | make(longest);
    });
  };
  const fm::Expr length = fm::size(fm::element());
  const int64_t size = in.size;
  add("padded_batch", [=](int64_t) { return fm::padded_batch(size); });
  add("ragged_batch", [=](int64_t) { return fm::ragged_batch(size); });
  add("sparse_batch", [=](int64_t) { return fm::sparse_batch(size, {fm::kUnknown}); });
  add("bucket_by_sequence_length",
      [=](int64_t) { return fm::bucket_by_sequence_length(length, {4, 64}, {size, size, size}); });
  add("batch_by_tokens",
      [=](int64_t longest) { return fm::batch_by_tokens(size * longest, length, {64}); });
  for (const auto& named : {std::pair("pack, concat", fm::PackMode::concat),
                            std::pair("pack, next_fit", fm::PackMode::next_fit),
                            std::pair("pack, best_fit", fm::PackMode::best_fit)}) {
    add(named.first, [=](int64_t longest) {
      return [=](const fm::Dataset& vectors) {
        return vectors | fm::map({{"x", fm::element()}}) | fm::pack(longest, {named.second}) |
               fm::batch(size);
      };
    });
  }
}

void add_choosing(const Input& in) {
  in.add("filter", fm::filter(in.id < 50));
  in.add("take", fm::take(in.count - 1));
  in.add("take_while", fm::take_while(in.id < 100));
  in.add("skip", fm::skip(in.count / 2));
  in.add("shard", fm::shard(2, 1));
  in.add("unique", [&] { return in.rows | fm::map(in.id) | fm::unique(); });
  in.add("ignore_errors", fm::ignore_errors());
  in.add("rejection_resample", fm::rejection_resample(fm::cast(in.id > 70, fm::DType::int32),
                                                      {0.6, 0.4}, {{0.7, 0.3}, 1}));
  in.add("shuffle, buffer", fm::shuffle({.buffer_size = in.count / 8}));
  in.add("shuffle, full", fm::shuffle());
  in.add("cache", fm::cache());
  in.add("cache, file", fm::cache(in.folder + "/cpp-cache"));
  in.add("load", [&] {
    fm::save(in.rows, in.folder + "/cpp-saved");
    return fm::load(in.folder + "/cpp-saved");
  });
}

void add_combining(const Input& in) {
  const fm::Dataset half = in.rows | fm::take(in.count / 2);
  const fm::Dataset part = in.rows | fm::take(in.count / kParts);
  const auto same_part = [=](const fm::Element&) -> const fm::Dataset& { return part; };
  in.add("enumerate", fm::enumerate());
  in.add("zip", [&] { return fm::zip(fm::Nest<fm::Dataset>::tuple({in.rows, fm::counter()})); });
  in.add("repeat", [=] { return part | fm::repeat(kParts); });
  in.add("concatenate", [=] { return half | fm::concatenate(half); });
  in.add("sample_from_datasets",
         [=] { return fm::sample_from_datasets({half, half}, {.seed = 1}); });
  in.add("choose_from_datasets", [half, &in] {
    return fm::choose_from_datasets({half, half}, fm::range(2) | fm::repeat(in.count / 2));
  });
  in.add("flat_map", [=] { return fm::range(kParts) | fm::flat_map(same_part); });
  in.add("interleave", [=] { return fm::range(kParts) | fm::interleave(same_part, {4}); });
}

void add_calling(const Input& in) {
  const auto own_id = [](const fm::Element& row) { return row["id"]; };
  const auto id_at = [ids = in.columns["id"]](int64_t index) -> fm::Element {
    return fm::Tensor::scalar(ids.span<int64_t>()[index]);
  };
  const fm::Expr total = fm::element()[0] + fm::element()[1]["id"];
  in.add("map", fm::assign("id", in.id * 2 + 1));
  in.add("map, callable", fm::assign("id", own_id));
  in.add("scan", fm::scan(fm::Tensor::scalar(int64_t{0}),
                          fm::Expr::nest(fm::Nest<fm::Expr>::tuple({total, fm::element()[1]}))));
  in.add("random_map", fm::random_map([](const fm::Element& pair) { return pair[0]["id"]; }, 1));
  in.add("range", [&] { return fm::range(in.count); });
  in.add("from_sequence", [id_at, &in] {
    return fm::range(in.count) |
           fm::map([=](const fm::Element& index) { return id_at(index.item<int64_t>()); });
  });
  in.add("from_generator", [id_at, &in] {
    return fm::from_generator([id_at, &in](const std::stop_token&) {
      return [id_at, &in, next = int64_t{0}]() mutable {
        return next < in.count ? std::optional(id_at(next++)) : std::nullopt;
      };
    });
  });
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 4) return 2;
  const Input input{fm::evaluate(fm::io::load_expression(argv[1])), std::stoll(argv[2]), argv[3]};
  for (const auto add : {add_batching, add_sequences, add_choosing, add_combining, add_calling})
    add(input);
  benchmark::RunSpecifiedBenchmarks();
}
