#include "feedmill/sources/text_format.h"

#include "feedmill/io/transcode.h"
#include "feedmill/ops/checks.h"
#include "feedmill/serialization/content.h"
#include "feedmill/serialization/tfrecord.h"

namespace feedmill {

InputOptions text_input(const std::string& encoding) {
  return {.encoding = needs_transcoding(encoding) ? encoding : ""};
}

std::function<FileStart(RecordReader&)> start_of_lines(const LineSyntax& syntax,
                                                       const LineDecoder& decoder) {
  expect_at_least(syntax.max_bytes, 1, "max_line_bytes");
  const auto with = [&](char terminator) {
    return std::make_shared<const Decoder>([=](const Array& framed, WantedFields wanted) {
      return decoder(framed, terminator, wanted);
    });
  };
  return [=, of_line_feeds = with('\n'), of_returns = with('\r')](RecordReader& reader) {
    LineSyntax own = syntax;
    own.terminator = start_text(reader);
    if (syntax.filler || starts_like_tfrecord(reader.held())) expect_text(reader.held());
    return FileStart{line_cutter(own), own.terminator == '\n' ? of_line_feeds : of_returns};
  };
}

}  // namespace feedmill
