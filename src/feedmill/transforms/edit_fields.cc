#include "feedmill/transforms/edit_fields.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/transforms/expression_stage.h"

namespace feedmill {
namespace {

/// A field's new name, or nothing if it goes.
using Edits = std::map<std::string, std::optional<std::string>>;

template <class T>
Nest<T> edited(const Nest<T>& dict, const Edits& edits, bool has_all_fields) {
  const Structure& structure = dict.structure();
  if (structure.form() != Structure::Form::dict)
    throw type_error("only a dict has fields, but this is {}", structure.to_string());
  for (const auto& [name, edit] : edits) {
    if (has_all_fields) structure.index_of(name);
  }
  std::vector<typename Nest<T>::Field> fields;
  for (size_t i = 0; i < structure.size(); ++i) {
    const auto edit = edits.find(structure.keys()[i]);
    if (edit == edits.end() || edit->second)
      fields.emplace_back(edit == edits.end() ? structure.keys()[i] : *edit->second, dict.child(i));
  }
  return Nest<T>::dict(std::move(fields));
}

Transform editing(const std::string& name, const Edits& edits) {
  std::string arguments;
  for (const auto& [old_name, new_name] : edits)
    arguments += quote(old_name, old_name.size()) + quote(new_name.value_or(""), kNoLimit);
  const auto fields_read = [=](const Fields& wanted) {
    Fields read = wanted;
    if (!wanted) return read;
    for (const auto& [old_name, new_name] : edits) {
      if (new_name) read->erase(*new_name);
    }
    for (const auto& [old_name, new_name] : edits) {
      if (new_name && wanted->contains(*new_name)) read->insert(old_name);
    }
    return read;
  };
  const auto edit = [=](const Pass& pass, const Block& good, int64_t /*position*/) {
    return good.with_columns(edited(good.columns, edits, !pass.wanted_fields()));
  };
  return [=](const Dataset& input) {
    Operator op = row_by_row(name, arguments, input, edit);
    op.spec = [=](const ElementSpec& spec) { return edited(spec, edits, true); };
    op.fields_read = fields_read;
    return Dataset(std::move(op));
  };
}

}  // namespace

Transform select(const std::vector<std::string>& fields) {
  std::vector<Nest<Expr>::Field> parts;
  for (const std::string& field : fields) parts.emplace_back(field, col(field));
  return [dict = Expr::nest(Nest<Expr>::dict(std::move(parts)))](const Dataset& input) {
    return expression_stage("select", input, dict);
  };
}

Transform drop(const std::vector<std::string>& fields) {
  Edits edits;
  for (const std::string& field : fields) edits[field];
  return editing("drop", edits);
}

Transform rename(const std::map<std::string, std::string>& names) {
  return editing("rename", {names.begin(), names.end()});
}

}  // namespace feedmill
