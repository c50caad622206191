// Feedmill's own formats. The harness adds the checksums, so that mutations get past them.

#include <farmhash.h>
#include <zstd.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "../support/pipelines.h"
#include "feedmill/ops/program.h"
#include "feedmill/serialization/envelope.h"
#include "harness.h"

namespace fuzz {
namespace {

using fm::col;
using fm::DType;
using fm::element;
using fm::Tensor;

/// The message inside an envelope.
std::string body_of(const std::string& sealed) { return sealed.substr(5, sealed.size() - 13); }

/// The fields of a message that have that number, or the others.
std::string fields_of(const std::string& message, uint32_t number, bool wanted) {
  std::string kept;
  for (protozero::pbf_reader reader(message); reader.length() > 0;) {
    const char* const start = reader.data().data();
    reader.next();
    const bool is_kept = (reader.tag() == number) == wanted;
    reader.skip();
    if (is_kept) kept.append(start, reader.data().data());
  }
  return kept;
}

/// The number of rows, the rest of the index, and each column before compression. With no rows, the
/// file as it is.
void read_block_file(std::string_view bytes) {
  const uint8_t rows = take_byte(bytes);
  const Inputs parts = parts_of(bytes);
  std::string block;
  for (const std::string& column : std::span(parts).subspan(1)) {
    std::string frame(ZSTD_compressBound(column.size()), '\0');
    block.append(frame.data(),
                 ZSTD_compress(frame.data(), frame.size(), column.data(), column.size(), -5));
  }
  std::string index = "FMBF\1";
  {
    protozero::pbf_writer message(index);
    protozero::pbf_writer entry(message, 1);
    entry.add_int64(1, rows);
    entry.add_uint64(2, block.size());
    entry.add_fixed64(3, util::Fingerprint64(block));
  }
  index = fm::Envelope::sealed(index + parts[0]);
  const uint64_t size = index.size();
  const fm::Dataset loaded = fm::load(written(
      "blocks", rows == 0 ? std::string(bytes)
                          : "FMBF\1" + block + index +
                                std::string(reinterpret_cast<const char*>(&size), sizeof(size))));
  drain(loaded);
  drain(loaded | fm::shuffle({.seed = 1}) | fm::padded_batch(2));
}

const Target block_file("block_file", read_block_file, [] {
  const fm::Dataset rows = fm::from_tensor_slices(sample_rows());
  Inputs seeds;
  for (const fm::Dataset& dataset :
       {rows, rows | fm::map(col("s")), rows | fm::map(col("t")),
        rows | fm::map(col("r")) | fm::repeat(2) | fm::batch(2),
        rows | fm::map(fm::Nest<fm::Expr>::tuple({col("d") > 2, fm::Expr(sample_rows()["r"])}))}) {
    fm::save(dataset, scratch_path("seed"));
    const std::string file = contents_of(scratch_path("seed"));
    const size_t index = file.rfind("FMBF");
    std::string seed =
        '\3' + fields_of(body_of(file.substr(index, file.size() - index - 8)), 1, false);
    for (size_t at = 5, size = 0; at < index; at += size) {
      size = ZSTD_findFrameCompressedSize(&file[at], index - at);
      std::string column(ZSTD_getFrameContentSize(&file[at], size), '\0');
      ZSTD_decompress(column.data(), column.size(), &file[at], size);
      seed.append(kSeparator).append(column);
    }
    seeds.insert(seeds.end(), {seed, '\0' + file});
  }
  return seeds;
});

const std::vector<fm::Dataset>& pipelines() {
  static const std::vector<fm::Dataset> all = stateful_pipelines(scratch_path(""));
  return all;
}

constexpr uint32_t kCheckpointField = 4;

/// Which pipeline, and then the fields that follow those which tie a state to it.
void restore(std::string_view bytes) {
  static std::map<const fm::Dataset*, std::string> heads;
  const fm::Dataset& dataset = pipelines()[take_byte(bytes) % pipelines().size()];
  std::string& head = heads[&dataset];
  if (head.empty()) head = fields_of(body_of(dataset.iterator().save()), kCheckpointField, false);
  drain(dataset, {.state = fm::Envelope::sealed("FMST\1" + head + std::string(bytes))});
}

const Target state("state", restore, [] {
  Inputs seeds;
  for (char number = 0; const fm::Dataset& dataset : pipelines()) {
    fm::Iterator iterator = (dataset | fm::with_options({.block_rows = 2})).iterator();
    for (int step = 0; step < 6 && iterator.next(); ++step)
      seeds.push_back(number + fields_of(body_of(iterator.save()), kCheckpointField, true));
    ++number;
  }
  return seeds;
});

void load_expression(std::string_view bytes) {
  const bool in_a_pipeline = take_byte(bytes) % 16 == 1;
  const fm::Expr expression =
      fm::decode_expression(fm::Envelope::sealed("FMEX\1" + std::string(bytes)));
  const std::string saved = fm::encode_expression(expression);
  require(fm::encode_expression(fm::decode_expression(saved)) == saved,
          "an expression round-trips");
  if (fm::Program(expression).reads_files()) return;
  in_a_pipeline ? drain(fm::from_tensors(sample_rows()) | fm::repeat(3) | fm::map(expression))
                : require_valid(fm::evaluate(expression, sample_rows()));
}

const Target saved_expression("saved_expression", load_expression, [] {
  const fm::Vocabulary words(Tensor::of<std::string>({"a", "b"}), {.num_oov_buckets = 2});
  const fm::Features features = {
      {"d", fm::io::FixedLenFeature({2}, DType::float32, Tensor::of<float>({1, 2}))},
      {"r", fm::io::RaggedFeature(DType::int64, "", {{"row_lengths", "n"}})},
      {"s", fm::io::SparseFeature({"i"}, "v", DType::string, {5})}};
  Inputs seeds;
  for (const fm::Expr& expression :
       {fm::Expr(sample_rows()), element().with("d", fm::math::log1p(col("d")[0]) * 2.5),
        words.lookup(fm::strings::split(col("t"))),
        fm::io::parse_example(
            fm::io::serialize_example(fm::Expr::nest(fm::Nest<fm::Expr>{{"r", col("d")}})),
            features),
        fm::io::parse_example(col("t")[1], features),
        fm::sparse::reduce_sum(col("s"), {.axis = {1}}),
        fm::io::decode_csv(col("t"), {DType::string})[0], fm::cast(col("r"), DType::float16)})
    seeds.push_back('\0' + body_of(fm::encode_expression(expression)));
  return seeds;
});

}  // namespace
}  // namespace fuzz
