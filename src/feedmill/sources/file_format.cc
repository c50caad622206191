#include "feedmill/sources/file_format.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/io/paths.h"

namespace feedmill {

Block decode_records(const Pass& pass, const Block& framed, int64_t position,
                     const Decoder& decoder) {
  const Fields& wanted = pass.wanted_fields();
  return apply_to_good_rows(pass, framed, position, 1, [&](const Block& good, int64_t) {
    return good.with_columns(
        decoder(good.columns.leaves()[0].stored().values, wanted ? &*wanted : nullptr));
  });
}

Error Files::located(Error error, int64_t file, const RecordPlace& place) const {
  error.add_context(format->name);
  error.set_origin({lasting_path(paths[file]), place.record, place.offset, place.line});
  return error;
}

}  // namespace feedmill
