#include "feedmill/sources/tfrecord_dataset.h"

#include "feedmill/ops/checks.h"
#include "feedmill/sources/file_set.h"

namespace feedmill {

Dataset TFRecordDataset(const Filenames& filenames, const TFRecordOptions& options,
                        const ReadOptions& reading) {
  const std::string name = "TFRecordDataset";
  const auto decoder =
      std::make_shared<const Decoder>([](const Array& framed, WantedFields) -> Columns {
        return DenseColumn::scalars(unframe_tfrecords(framed));
      });

  const auto start = [=](RecordReader&) {
    return FileStart{tfrecord_cutter(options.max_record_bytes), decoder};
  };
  return with_context(name, [&] {
    expect_at_least(options.max_record_bytes, 0, "max_record_bytes");
    return FileSet(filenames, reading)
        .read({name, "", Spec::dense(DType::string, {}), {.is_plain = is_plain_tfrecord}, start});
  });
}

}  // namespace feedmill
