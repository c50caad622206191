#include "feedmill/io/errand.h"
#include "feedmill/io/whole_files.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/effects.h"
#include "feedmill/ops/op.h"
#include "feedmill/serialization/tfrecord.h"

namespace feedmill {
namespace {

Columns read_file(const Call& call) {
  Array& values = call.args[0].parts[0].values;
  const auto read = std::bind_front(read_files, values, call.op.get<int64_t>("max_record_bytes"));
  values = call.effects.stop().stop_possible() ? read(call.effects.stop()) : result_of_errand(read);
  return std::move(call.args[0]);
}

[[gnu::constructor(kDefineOps)]] void define_read_file_ops() {
  define_op(
      fmt::format("io.read_file(filename: tensor[string], max_record_bytes: int = {})",
                  kDefaultMaxRecordBytes),
      "The bytes of each file or URL, as they are stored.",
      [](const Op&, Specs args) -> ElementSpec {
        return expect_dtype(args[0], DType::string, "filename"), args[0];
      },
      read_file)
      .reads_files = true;
}

}  // namespace
}  // namespace feedmill
