#include "feedmill/sources/libsvm_dataset.h"

#include "feedmill/ops/checks.h"
#include "feedmill/serialization/libsvm.h"
#include "feedmill/sources/file_set.h"
#include "feedmill/sources/text_format.h"

namespace feedmill {

Dataset LibsvmDataset(const Filenames& filenames, const LibsvmOptions& options,
                      const ReadOptions& reading) {
  const std::string name = "LibsvmDataset";
  return with_context(name, [&] {
    expect_at_least(options.num_features.value_or(0), 0, "num_features");
    if (options.dtype != DType::float32 && options.dtype != DType::float64)
      throw type_error("dtype must be float32 or float64, not {}", name_of(options.dtype));
    const FileSet files(filenames, reading);
    const LineSyntax syntax{
        .max_bytes = options.max_line_bytes, .filler = " \t\r\x1a", .comment = '#'};
    LibsvmLayout layout{options.num_features, options.dtype};
    for (const FileHead& head : files.heads(options.encoding, options.max_line_bytes)) {
      for (const std::string_view line : head.lines(syntax)) layout.observe(line);
    }
    layout.is_multilabel = options.multilabel.value_or(layout.is_multilabel);
    const auto decode = [layout](const Array& framed, char terminator, WantedFields wanted) {
      return parse_libsvm(framed, terminator, layout, wanted);
    };
    return files.read({name, to_string(layout.spec()), layout.spec(), text_input(options.encoding),
                       start_of_lines(syntax, decode)});
  });
}

}  // namespace feedmill
