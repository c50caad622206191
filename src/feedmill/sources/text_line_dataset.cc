#include "feedmill/sources/text_line_dataset.h"

#include "feedmill/sources/file_set.h"
#include "feedmill/sources/text_format.h"

namespace feedmill {

Dataset TextLineDataset(const Filenames& filenames, const TextLineOptions& options,
                        const ReadOptions& reading) {
  const std::string name = "TextLineDataset";
  const auto decode = [](const Array& framed, char terminator, WantedFields) -> Columns {
    return DenseColumn::scalars(bare_lines(framed, terminator));
  };
  return with_context(name, [&] {
    return FileSet(filenames, reading)
        .read({name, "", Spec::dense(DType::string, {}), text_input(options.encoding),
               start_of_lines({.max_bytes = options.max_line_bytes}, decode)});
  });
}

}  // namespace feedmill
