#include "feedmill/serialization/arrow_stream.h"

#include <system_error>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

template <class T>
std::shared_ptr<T> fetch(ArrowArrayStream& stream, int (*get)(ArrowArrayStream*, T*)) {
  T result{};
  if (const int code = get(&stream, &result); code != 0) {
    const char* message = stream.get_last_error(&stream);
    const std::string text =
        fmt::format("the Arrow stream failed: {}",
                    message != nullptr ? message : std::generic_category().message(code));
    if (code == ENOMEM) throw std::system_error(code, std::generic_category(), text);
    throw data_error("{}", text);
  }
  return take_arrow(result);
}

}  // namespace

ArrowStream ArrowStream::of(ArrowArrayStream& source) {
  if (source.release == nullptr) throw argument_error("the Arrow stream has been released");
  const auto stream = take_arrow(source);
  const std::shared_ptr<const ArrowSchema> schema = fetch(*stream, stream->get_schema);
  return {schema, [=]() -> std::optional<ArrowBatch> {
            const auto array = fetch(*stream, stream->get_next);
            return array->release != nullptr ? std::optional(ArrowBatch{schema, array})
                                             : std::nullopt;
          }};
}

}  // namespace feedmill
