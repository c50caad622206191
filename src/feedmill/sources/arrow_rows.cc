#include "feedmill/sources/arrow_rows.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"

namespace feedmill {

Block import_rows(const Pass& pass, const ArrowImporter& importer, const ArrowBatch& batch,
                  int64_t first, int64_t count, int64_t position, const Origin& origin) {
  Block rows{count};
  if (origin.path != nullptr) {
    rows.origins = Buffer::allocate(count, sizeof(Origin));
    for (int64_t i = 0; i < count; ++i)
      rows.origins.data<Origin>()[i] = {origin.path, origin.record + first + i, -1};
  }
  const Fields& wanted = pass.wanted_fields();
  return apply_to_good_rows(pass, rows, position, 1, [&](const Block& part, int64_t at) {
    return part.with_columns(
        importer.import(batch, first + at - position, part.rows, wanted ? &*wanted : nullptr));
  });
}

}  // namespace feedmill
