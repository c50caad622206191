#include <feedmill/runtime/vector_targets.h>
#include <hwy/targets.h>

#include <cmath>

#include "../support/testing.h"

namespace {

TEST(Ops, RunAtOnceOnValuesAndLaterOnExpressions) {
  const fm::Tensor x = fm::Tensor::of<float>({1, 4});
  const fm::Element now = fm::math::add(fm::math::sqrt(x), 1);
  const fm::Expr later = fm::math::sqrt(fm::col("x")) + 1;
  EXPECT_THAT(values_of<float>(now.dense()), ElementsAre(2, 3));
  EXPECT_EQ(fm::evaluate(later, {{"x", x}}), now);
  EXPECT_THAT([&] { fm::evaluate(later, x); }, FailsWith(R"(no field "x")"));
}

TEST(Ops, ExpressionsTakeValuesApartAndPutThemTogether) {
  const fm::Element input = {{"x", staircase(3)}};
  const fm::Expr x = fm::col("x");
  const fm::Expr rebuilt =
      fm::sparse::make(fm::sparse::indices(x), fm::values(x), fm::sparse::dense_shape(x));
  EXPECT_EQ(fm::evaluate(fm::sparse::from_dense(fm::sparse::to_dense(rebuilt, {0})), input),
            input["x"]);

  const fm::Expr rows = fm::ragged::from_row_lengths(fm::values(x), std::vector{0, 1, 2});
  const fm::Expr same = fm::ragged::from_row_splits(fm::values(rows), fm::ragged::row_splits(rows));
  const fm::Expr tail = fm::slice(fm::with_values(same, -fm::values(same)), {.start = 1});
  const auto run = [&](const fm::Expr& e) {
    return values_of<int64_t>(fm::evaluate(e, input).dense());
  };
  EXPECT_THAT(run(fm::ragged::to_tensor(tail, {.default_value = 9})), ElementsAre(-1, 9, -2, -2));
  EXPECT_THAT(run(fm::ragged::row_lengths(tail)), ElementsAre(1, 2));
  EXPECT_THAT(run(fm::sparse::dense_shape(fm::sparse::from_sequence(tail))), ElementsAre(2, 2));
  EXPECT_EQ(fm::evaluate(fm::size(tail) == 3 && !(fm::size(x) < 9), input).item<bool>(), true);
}

TEST(Ops, SparseOnesTakeTheirOptions) {
  namespace sp = fm::sparse;
  const fm::SparseTensor x = staircase(3);  // [[0, 0, 0], [1, 0, 0], [2, 2, 0]]
  const auto dense = [](const fm::Element& e) {
    return values_of<int64_t>(sp::to_dense(e).dense());
  };
  const auto plain = [](const fm::Element& e) { return values_of<int64_t>(e.dense()); };
  EXPECT_THAT(plain(sp::reduce_sum(sp::add(x, x, {.threshold = 3}), {.axis = 1})),
              ElementsAre(0, 0, 8));
  EXPECT_THAT(plain(sp::reduce_max(sp::transpose(x), {.axis = 1})), ElementsAre(2, 2, 0));
  EXPECT_THAT(plain(sp::sparse_dense_matmul(x, fm::Tensor::of<int64_t>({1, 1, 1}, {3, 1}),
                                            {.adjoint_a = true})),
              ElementsAre(3, 2, 0));
  EXPECT_THAT(dense(sp::slice(sp::cwise_mul(x, 5), {1, 0}, {9, 1})), ElementsAre(5, 10));
  EXPECT_THAT(dense(sp::split(sp::fill_empty_rows(x, 7)[0], 3, 0)[0]), ElementsAre(7, 0, 0));
  EXPECT_EQ(sp::concat(1, std::vector{x, x}).sparse().dense_shape(), (fm::Shape{3, 6}));
  EXPECT_EQ(sp::cross(std::vector{x, x}, {.separator = "-"}).sparse().values().string_at(1), "2-2");
  const fm::Expr hashed = sp::cross_hashed(std::vector{fm::element()}, {.num_buckets = 1});
  EXPECT_THAT(values_of<int64_t>(fm::evaluate(hashed, x).sparse().values()), ElementsAre(0, 0, 0));
}

TEST(Ops, ExpressionsHaveADepthLimitAndShareTheirNodes) {
  fm::Expr doubled = fm::element();
  for (int i = 0; i < 62; ++i) doubled = doubled + doubled;
  EXPECT_EQ(fm::evaluate(doubled, fm::Tensor::scalar(int64_t{1})).item<int64_t>(),
            int64_t{1} << 62);
  const auto deepen = [&] {
    for (int i = 0; i < fm::Expr::kMaxDepth; ++i) doubled = -doubled;
  };
  EXPECT_THAT(deepen, FailsWith("nest at most 1000 deep"));
}

TEST(OpsDeathTest, TheEnvironmentChoosesLesserVectorTargets) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // It starts this program anew.
  setenv("FEEDMILL_CPU", "portable", 1);
  EXPECT_EXIT(_exit(fm::has_vector_target() ? 1 : 0), testing::ExitedWithCode(0), "");
  unsetenv("FEEDMILL_CPU");
}

TEST(Ops, EveryVectorTargetOfThisCpuIsRight) {
  std::vector<float> numbers;
  for (int i = -99; i < 1000; ++i) numbers.push_back(static_cast<float>(i) / 100);
  const fm::Tensor x = fm::Tensor::of(numbers);
  std::string text;
  for (int i = 0; i < 200; ++i) text += std::string(i % 70 + 1, 'w') + (i % 3 == 0 ? " \t" : "\n");
  for (int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);
    const auto logs = values_of<float>(fm::math::log1p(x).dense());
    const auto scaled =
        values_of<int32_t>(fm::cast(fm::math::multiply(x, 8), fm::DType::int32).dense());
    for (size_t i = 0; i < numbers.size(); ++i) {
      EXPECT_FLOAT_EQ(logs[i], std::log1p(numbers[i]));
      EXPECT_EQ(scaled[i], static_cast<int32_t>(numbers[i] * 8));
    }
    const fm::Tensor words = fm::strings::split(text).dense();
    EXPECT_EQ(words.size(), 200);
    for (int i = 0; i < words.size(); ++i)
      EXPECT_EQ(words.string_at(i), std::string(i % 70 + 1, 'w'));
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
