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
    ASSERT_EQ(words.size(), 200);
    for (int i = 0; i < 200; ++i) EXPECT_EQ(words.string_at(i), std::string(i % 70 + 1, 'w'));
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
