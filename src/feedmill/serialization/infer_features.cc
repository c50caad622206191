#include <algorithm>

#include "feedmill/runtime/integers.h"
#include "feedmill/serialization/example.h"
#include "feedmill/serialization/example_wire.h"

namespace feedmill {
namespace {

using example::Map;

/// What a sample holds under one key.
struct Survey {
  void add(std::string_view feature) {
    int64_t length = 0;
    example::for_each_run(feature, [&](DType found, std::string_view run) {
      if (dtype.value_or(found) != found)
        throw data_error("it holds {} values here, and {} before", name_of(found), name_of(*dtype));
      dtype = found;
      if (found == DType::string) length += run.data() != nullptr ? 1 : 0;
      if (found == DType::float32) length += std::ssize(run) / 4;
      if (found == DType::int64)
        length += std::ranges::count_if(run, [](int8_t byte) { return byte >= 0; });
    });
    shortest = std::min(shortest, length);
    longest = std::max(longest, length);
  }

  Feature feature(Map map, int64_t all_records) const {
    const DType type = dtype.value_or(DType::string);
    const Shape shape = longest == 1 ? Shape() : Shape{longest};
    if (shortest != longest || longest == 0) return io::VarLenFeature(type);
    if (map == Map::feature_lists)
      return io::FixedLenSequenceFeature(shape, type, records < all_records);
    return records < all_records ? io::VarLenFeature(type) : io::FixedLenFeature(shape, type);
  }

  std::optional<DType> dtype;
  int64_t records = 0;
  int64_t last_record = -1;
  int64_t shortest = kNoLimit;
  int64_t longest = 0;
};

Features infer(const Tensor& sample, Map map) {
  if (sample.dtype() != DType::string)
    throw type_error("io.infer_features: records must be strings, not {}", name_of(sample.dtype()));
  const Array records = sample.values().copy();
  std::map<std::string, Survey> surveys;
  for (int64_t record = 0; record < records.size(); ++record) {
    const auto visit = [&](std::string_view key, std::string_view value) {
      Survey& survey = surveys[std::string(key)];
      survey.records += std::exchange(survey.last_record, record) != record ? 1 : 0;
      with_context("feature " + quote(key), [&] {
        map == Map::features
            ? survey.add(value)
            : example::for_each_step(value, [&](std::string_view step) { survey.add(step); });
      });
    };
    with_context(fmt::format("io.infer_features: record {}", record), [&] {
      example::guarded([&] { example::for_each_entry(records.string_at(record), map, visit); });
    });
  }
  Features features;
  for (const auto& [key, survey] : surveys)
    features.emplace_back(key, survey.feature(map, records.size()));
  return features;
}

}  // namespace

Features io::infer_features(const Tensor& records) { return infer(records, Map::features); }

Features io::infer_sequence_features(const Tensor& records) {
  return infer(records, Map::feature_lists);
}

}  // namespace feedmill
