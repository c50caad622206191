#include "feedmill/sources/file_set.h"

#include "feedmill/engine/interleaving.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/signature.h"
#include "feedmill/io/errand.h"
#include "feedmill/io/paths.h"
#include "feedmill/ops/checks.h"
#include "feedmill/serialization/content.h"
#include "feedmill/sources/file_gather.h"
#include "feedmill/sources/file_stream.h"
#include "feedmill/sources/from_tensor_slices.h"
#include "feedmill/sources/text_format.h"

namespace feedmill {
namespace {

constexpr size_t kSampledFiles = 16;
constexpr int64_t kSampledBytes = 1 << 20;

Dataset files_in_order(std::vector<std::string> paths,
                       const std::shared_ptr<const FileFormat>& format) {
  const auto files = std::make_shared<const Files>(Files{std::move(paths), format});
  const auto index = std::make_shared<FileIndex>(files);
  const bool may_index = format->input.encoding.empty() &&
                         std::ranges::all_of(files->paths, [](const std::string& path) {
                           return FileStamp::of(path).size >= 0;
                         });
  return Dataset({
      .name = format->name,
      .arguments = describe_files(files->paths) + format->arguments,
      .spec = [=](const ElementSpec&) { return format->spec; },
      .cardinality = may_index ? Count::deferred([=](const Count::Question& question) {
        return index->count(question);
      })
                               : Count(),
      .indexable = may_index,
      .open =
          [=](const Pass& pass) {
            return pass.selection ? file_gather_cursor(pass, files, index->latest())
                                  : file_stream_cursor(pass, files);
          },
      .streams = true,
      .fields_read = same_fields,
      .content = [=] { return stamp_files(files->paths, format->input.file_system); },
      .files = files->paths,
  });
}

std::vector<std::string> paths_in(const Element& element, const FileSystemPtr& file_system) {
  std::vector<std::string> patterns;
  for (int64_t i = 0; i < element.dense().size(); ++i)
    patterns.emplace_back(element.dense().string_at(i));
  return expand_paths(patterns, file_system);
}

/// The records of the files that each element names.
Dataset files_of(const Dataset& names, const std::shared_ptr<const FileFormat>& format,
                 int64_t cycle_length) {
  if (const auto spec = names.known_spec();
      spec && (!spec->structure().is_leaf() || spec->leaf().dtype != DType::string)) {
    throw type_error("filenames must be a dataset of strings, not of {}", to_string(*spec));
  }
  const auto open = [format](const Element& element) {
    return files_in_order(paths_in(element, format->input.file_system), format);
  };
  return interleaving({.name = format->name,
                       .arguments = format->arguments,
                       .inputs = {names},
                       .signature = std::make_shared<Signature>(format->spec)},
                      open, cycle_length, 1);
}

}  // namespace

Dataset list_files(const std::vector<std::string>& patterns, const FileSystemPtr& file_system) {
  return with_context("list_files", [&] {
    return from_tensor_slices(Tensor::of(expand_paths(patterns, file_system)));
  });
}

std::vector<std::string_view> FileHead::lines(LineSyntax syntax) const {
  syntax.terminator = terminator;
  const Cuts cuts = whole_lines(reader->held(), reader->has_ended(), syntax);
  std::vector<std::string_view> found;
  for (const int64_t start : cuts.starts)
    found.push_back(first_line(reader->held().substr(start), terminator));
  return found;
}

FileSet::FileSet(const Filenames& filenames, ReadOptions options) : options_(std::move(options)) {
  expect_at_least(options_.num_parallel_reads, 1, "num_parallel_reads");
  if (const auto* names = std::get_if<Dataset>(&filenames.names)) {
    names_ = *names;
  } else {
    paths_ = expand_paths(std::get<0>(filenames.names), options_.file_system);
  }
}

std::vector<std::string> FileSet::first_paths() const {
  if (!names_)
    return {paths_.begin(),
            paths_.begin() + static_cast<int64_t>(std::min(paths_.size(), kSampledFiles))};
  // A shuffle or a shard of the names must not decide the dtypes.
  Dataset source = *names_;
  while (source.node().op.inputs.size() == 1 && !source.node().op.signature &&
         !source.node().op.spec)
    source = Dataset(source.node().op.inputs[0]);
  const auto first = result_of_errand([source](const std::stop_token&) { return source.peek(); });
  return first ? paths_in(*first, options_.file_system) : std::vector<std::string>();
}

bool FileSet::can_sample() const {
  return names_ || paths_.empty() || is_url(paths_[0]) || FileStamp::of(paths_[0]).size >= 0;
}

std::vector<FileHead> FileSet::heads(const std::string& encoding, int64_t max_line_bytes) const {
  if (!can_sample())
    throw argument_error(
        "{} is a pipe, so its first lines cannot be read ahead to tell the columns; save it to a "
        "file",
        paths_[0]);
  InputOptions input = text_input(encoding);
  input.file_system = options_.file_system;
  return result_of_errand([=, paths = first_paths()](const std::stop_token& stop) {
    std::vector<FileHead> heads;
    int64_t bytes = 0;
    for (size_t i = 0; i < paths.size() && bytes < kSampledBytes; ++i) {
      try {
        with_path(paths[i], [&] {
          const auto reader =
              std::make_shared<RecordReader>(open_input(paths[i], input, stop).content);
          const char terminator = start_text(*reader);
          int64_t size = kSampledBytes - bytes;
          while (std::ssize(reader->peek(size)) >= size &&
                 std::ssize(reader->held()) <= max_line_bytes &&
                 std::ranges::count(reader->held(), terminator) < 4)
            size = std::min(2 * size - 1, max_line_bytes) + 1;
          expect_text(reader->held());
          check_line_length(std::ssize(reader->held().substr(0, reader->held().find(terminator))),
                            max_line_bytes);
          bytes += std::ssize(reader->held());
          heads.push_back({paths[i], reader, terminator});
        });
      } catch (const Error&) {  // A later file's error comes in its place.
        if (bytes == 0) throw;
      }
    }
    return heads;
  });
}

Dataset FileSet::read(FileFormat format) const {
  format.input.file_system = options_.file_system;
  format.arguments += format.input.encoding;
  const auto shared = std::make_shared<const FileFormat>(std::move(format));
  if (names_) return files_of(*names_, shared, options_.num_parallel_reads);
  if (options_.num_parallel_reads == 1 || paths_.size() < 2) return files_in_order(paths_, shared);
  return files_of(from_tensor_slices(Tensor::of(paths_)), shared, options_.num_parallel_reads);
}

}  // namespace feedmill
