// Learns a word's category from its definition, on the 117,659 entries of WordNet.

#include <feedmill/feedmill.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <unordered_map>

namespace fm = feedmill;

namespace {

constexpr int64_t kBuckets = 1 << 18;
constexpr int kClasses = 45;
constexpr int kEpochs = 3;
constexpr float kLearningRate = 0.3F;

using Scores = std::array<float, kClasses>;
using Clock = std::chrono::steady_clock;

/// "x": a sparse matrix of word counts, with a row for each entry. "y": the categories.
fm::Element load_corpus(const std::string& folder) {
  namespace strings = fm::strings;
  const fm::Expr line = fm::element();
  const fm::Expr category = strings::split(line, {.maxsplit = 2})[1];
  const fm::Expr definition = strings::split(line, {.sep = " | ", .maxsplit = 1})[1];
  const fm::Expr words =
      strings::split(strings::regex_replace(strings::lower(definition), "[^a-z]+", " "));
  const fm::Dataset matrix =
      fm::TextLineDataset({folder + "/data.*"}) |
      fm::filter(
          strings::regex_full_match(line, R"(\d.*)")) |  // Each file starts with its licence.
      fm::map(
          {{"x", fm::sparse::bag_of_ids(strings::to_hash_bucket_fast(words, kBuckets), kBuckets)},
           {"y", strings::to_number(category, {.out_type = fm::DType::int32})}}) |
      fm::batch(1'000'000);
  return *matrix.begin();
}

fm::Dataset batches_of(const fm::Dataset& rows) {
  return rows | fm::assign("x", fm::math::log1p(fm::cast(fm::col("x"), fm::DType::float32))) |
         fm::batch(128);
}

/// Softmax regression, trained with Adagrad.
class Model {
 public:
  std::vector<Scores> scores(const fm::SparseTensor& x) const {
    std::vector<Scores> rows(x.dense_shape()[0]);
    const auto values = x.values().span<float>();
    for (int64_t entry = 0; entry < x.entry_count(); ++entry) {
      add_scaled(rows[x.index(entry)[0]], values[entry], weights_[x.index(entry)[1]]);
    }
    return rows;
  }

  void step(const fm::SparseTensor& x, std::span<const int32_t> y) {
    std::vector<Scores> errors = scores(x);
    for (size_t row = 0; row < errors.size(); ++row) {
      softmax(errors[row]);
      errors[row].at(y[row]) -= 1;
    }
    std::unordered_map<int64_t, Scores> gradients;
    const auto values = x.values().span<float>();
    for (int64_t entry = 0; entry < x.entry_count(); ++entry) {
      add_scaled(gradients[x.index(entry)[1]], values[entry], errors[x.index(entry)[0]]);
    }
    for (const auto& [word, gradient] : gradients) {
      for (int k = 0; k < kClasses; ++k) {
        squares_[word][k] += gradient[k] * gradient[k];
        weights_[word][k] -= kLearningRate * gradient[k] / std::sqrt(squares_[word][k] + 1e-3F);
      }
    }
  }

 private:
  static void add_scaled(Scores& sum, float factor, const Scores& term) {
    for (int k = 0; k < kClasses; ++k) sum[k] += factor * term[k];
  }

  static void softmax(Scores& scores) {
    const float largest = std::ranges::max(scores);
    for (float& score : scores) score = std::exp(score - largest);
    const float total = std::accumulate(scores.begin(), scores.end(), 0.0F);
    for (float& score : scores) score /= total;
  }

  std::vector<Scores> weights_ = std::vector<Scores>(kBuckets);
  std::vector<Scores> squares_ = std::vector<Scores>(kBuckets);
};

double rate(int64_t rows, Clock::time_point start) {
  return static_cast<double>(rows) / std::chrono::duration<double>(Clock::now() - start).count();
}

void train(Model& model, const fm::Dataset& rows) {
  const fm::Dataset batches = batches_of(rows | fm::shuffle({.seed = 7}));
  for (int epoch = 1; epoch <= kEpochs; ++epoch) {
    const auto start = Clock::now();
    int64_t seen = 0;
    for (int64_t step = 1; const fm::Element& batch : batches) {
      const auto labels = batch["y"].span<int32_t>();
      model.step(batch["x"].sparse(), labels);
      seen += std::ssize(labels);
      if (step++ % 100 != 0 && seen < rows.cardinality()) continue;
      fmt::print("\repoch {}: {:6} of {} rows, {:7.0f} rows/s", epoch, seen, rows.cardinality(),
                 rate(seen, start));
      std::fflush(stdout);
    }
    fmt::print("\n");
  }
  const auto start = Clock::now();
  int64_t seen = 0;
  for (const fm::Element& batch : batches) seen += batch["y"].dense().size();
  fmt::print("the pipeline alone: {:.0f} rows/s\n", rate(seen, start));
}

double accuracy(const Model& model, const fm::Dataset& rows) {
  double right = 0;
  for (const fm::Element& batch : batches_of(rows)) {
    const auto labels = batch["y"].span<int32_t>();
    for (size_t row = 0; const Scores& scores : model.scores(batch["x"].sparse())) {
      if (std::ranges::max_element(scores) - scores.begin() == labels[row++]) ++right;
    }
  }
  return right / static_cast<double>(rows.cardinality());
}

}  // namespace

int main(int argc, char** argv) try {
  const fm::Dataset rows =
      fm::from_tensor_slices(load_corpus(argc > 1 ? argv[1] : "/usr/share/wordnet"));
  fmt::print("{} definitions\n", rows.cardinality());
  const std::vector<fm::Dataset> parts = fm::split(rows, {0.9, 0.1}, /*seed=*/1);
  Model model;
  train(model, parts[0]);
  fmt::print("held-out accuracy: {:.3f}\n", accuracy(model, parts[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
