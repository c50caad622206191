#include <dlpack/dlpack.h>

#include <complex>

#include "../support/testing.h"

namespace {

TEST(Tensor, ChecksItsShapeAndDType) {
  EXPECT_THAT([] { fm::Tensor::of<int>({1, 2, 3}, {2, 2}); },
              FailsWith("3 values do not fill the shape [2, 2]"));
  EXPECT_THAT([] { fm::Tensor::of<int>({}, {0, int64_t{1} << 40, int64_t{1} << 40}); },
              FailsWith("overflows"));
  EXPECT_THAT([] { fm::Tensor::of<int>({1}, {-1, -1}); }, FailsWith("negative"));
  EXPECT_THAT([] { fm::Tensor::scalar(1).span<float>(); }, FailsWith("holds int32, not float32"));
  EXPECT_THAT([] { fm::Tensor::of<int>({1, 2}).item<int>(); }, FailsWith("not one value"));
  EXPECT_THAT([] { fm::Tensor::of<std::string>({"a"}).string_at(1); }, FailsWith("index 1"));
}

TEST(Tensor, TakesItsDTypeFromCpp) {
  EXPECT_EQ(fm::Tensor::of<bool>({true}).dtype(), fm::DType::boolean);
  EXPECT_EQ(fm::Tensor::scalar(uint16_t{1}).dtype(), fm::DType::uint16);
  EXPECT_EQ(fm::Tensor::scalar(std::complex<double>(1, 2)).dtype(), fm::DType::complex128);
  EXPECT_EQ(fm::Tensor::scalar("text").item<std::string>(), "text");
}

TEST(Tensor, WritingCopiesOnlyWhatIsShared) {
  fm::Tensor tensor = fm::Tensor::of<int>({1, 2});
  const int* original = tensor.span<int>().data();
  EXPECT_EQ(tensor.mutable_span<int>().data(), original);
  const fm::Tensor copy = tensor;
  tensor.mutable_span<int>()[0] = 9;
  EXPECT_THAT(values_of<int>(tensor), ElementsAre(9, 2));
  EXPECT_THAT(values_of<int>(copy), ElementsAre(1, 2));
}

TEST(SparseTensor, IsValidatedAndOwnsItsIndices) {
  Integers indices = {0, 4};
  const fm::Tensor borrowed({fm::DType::int64, 2, fm::Buffer::borrow(indices.data(), nullptr)},
                            {2, 1});
  const fm::Tensor values = fm::Tensor::of<float>({1, 2});
  EXPECT_THAT([&] { fm::SparseTensor(borrowed, values, {4}); },
              FailsWith("indices[1] = [4] is out of range"));
  const fm::SparseTensor tensor(borrowed, values, {5});
  indices[1] = 99;
  EXPECT_EQ(tensor.index(1)[0], 4);
}

TEST(RaggedTensor, ChecksEveryLevel) {
  const auto splits = [](const Integers& values) { return fm::Tensor::of(values); };
  const fm::Tensor values = fm::Tensor::of<int>({1, 2, 3});
  EXPECT_EQ(fm::RaggedTensor(values, {splits({0, 2}), splits({0, 1, 3})}).nrows(), 1);
  EXPECT_THAT([&] { fm::RaggedTensor(values, {splits({0, 3}), splits({0, 1, 3})}); },
              FailsWith("row_splits ends at 3, but there are 2 values"));
  EXPECT_THAT([&] { fm::RaggedTensor(values, {splits({0, 2}), splits({0, 4, 3})}); },
              FailsWith("nested_row_splits[1][2] = 3 follows 4"));
}

TEST(Element, NestsInTuplesAndDicts) {
  const fm::Element element = {
      {"pair", fm::Element::tuple({fm::Tensor::scalar(1), fm::Tensor::scalar(2.5)})},
      {"x", staircase(3)}};
  EXPECT_EQ(element["pair"][-1].item<double>(), 2.5);
  EXPECT_EQ(element["x"].sparse().entry_count(), 3);
  EXPECT_EQ(to_string(element.spec()),
            R"({"pair": (dense int32[], dense float64[]), "x": sparse int64[3, 3]})");
  EXPECT_THAT([&] { element["y"]; }, FailsWith(R"(no field "y")"));
  EXPECT_THAT([&] { element["x"].dense(); }, FailsWith("the value is sparse, not dense"));
}

TEST(Values, DLPackSharesWhatNothingElseSees) {
  fm::Tensor matrix = fm::Tensor::of<int32_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  const void* const memory = matrix.values().data();
  EXPECT_NE(fm::from_dlpack(fm::to_dlpack(matrix)).values().data(), memory);
  DLManagedTensor* managed = fm::to_dlpack(std::move(matrix));
  EXPECT_EQ(managed->dl_tensor.data, memory);
  std::swap(managed->dl_tensor.shape[0], managed->dl_tensor.shape[1]);
  std::swap(managed->dl_tensor.strides[0], managed->dl_tensor.strides[1]);
  EXPECT_EQ(fm::from_dlpack(managed), fm::Tensor::of<int32_t>({1, 4, 2, 5, 3, 6}, {3, 2}));
}

TEST(Values, DLPackTakesOffsetsNoStridesAndPinnedMemory) {
  std::array<int32_t, 3> numbers = {1, 2, 3};
  int64_t size = 2;
  DLManagedTensor managed = {
      {numbers.data(), {kDLROCMHost, 0}, 1, {kDLInt, 32, 1}, &size, nullptr, 4}, nullptr, nullptr};
  EXPECT_EQ(fm::from_dlpack(&managed), fm::Tensor::of<int32_t>({2, 3}));
  managed.dl_tensor.device.device_type = kDLROCM;
  EXPECT_THAT([&] { fm::from_dlpack(&managed); }, FailsWith("not on the CPU"));
}

}  // namespace
