#include "feedmill/sources/json_lines_dataset.h"

#include "feedmill/serialization/json_lines.h"
#include "feedmill/sources/file_set.h"
#include "feedmill/sources/text_format.h"

namespace feedmill {

Dataset JsonLinesDataset(const Filenames& filenames, const JsonLinesOptions& options,
                         const ReadOptions& reading) {
  const std::string name = "JsonLinesDataset";
  return with_context(name, [&] {
    const FileSet files(filenames, reading);
    const LineSyntax syntax{.max_bytes = options.max_line_bytes, .filler = " \t\r\x1a"};
    const std::vector<FileHead> heads = files.heads(options.encoding, options.max_line_bytes);
    std::vector<std::string_view> sample;
    for (const FileHead& head : heads)
      std::ranges::copy(head.lines(syntax), std::back_inserter(sample));
    const JsonParser parser = with_path(heads.empty() ? "" : heads[0].path, [&] {
      return JsonParser(sample, options.columns, options.defaults);
    });
    const auto decode = [parser](const Array& framed, char terminator, WantedFields wanted) {
      return parser.parse(framed, terminator, wanted);
    };
    return files.read({name, parser.describe(), parser.spec(), text_input(options.encoding),
                       start_of_lines(syntax, decode)});
  });
}

}  // namespace feedmill
