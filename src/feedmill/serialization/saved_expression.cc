#include "feedmill/serialization/saved_expression.h"

#include <map>
#include <protozero/pbf_writer.hpp>

#include "feedmill/io/local_file.h"
#include "feedmill/io/new_file.h"
#include "feedmill/ops/program.h"
#include "feedmill/ops/strings/vocabulary.h"
#include "feedmill/serialization/envelope.h"
#include "feedmill/serialization/tensor_proto.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;
using protozero::pbf_reader;
using protozero::pbf_writer;
using wire::nested;
using wire::number;

constexpr Envelope kExpressionEnvelope{"FMEX", 1, "the saved expression"};

enum ExpressionField : uint8_t { kVocabulary = 1, kStep };
enum VocabularyField : uint8_t { kTokens = 1, kFirstId, kDefaultId, kBuckets, kIdDType };
enum StepField : uint8_t {
  kForm = 1,
  kArgument,
  kKey,
  kPosition,
  kOp,
  kSetting,
  kNestForm,
  kKind,
  kPart,
  kIsLiteral
};
enum SettingField : uint8_t {
  kName = 1,
  kFlag,
  kInteger,
  kReal,
  kText,
  kDType,
  kIntegers,
  kVocabularyNumber
};
enum TensorField : uint8_t { kTensorDType = 1, kProto };

class Writer {
 public:
  std::string write(const Expr& expression) && {
    for (const Step& step : steps_of(expression)) message_.add_message(kStep, step_message(step));
    kExpressionEnvelope.check_size(bytes_);
    return Envelope::sealed(std::move(bytes_));
  }

 private:
  static std::string tensor_message(const Tensor& tensor) {
    if (tensor.dtype() == DType::variant) throw type_error("a variant cannot be saved");
    std::string bytes;
    pbf_writer message(bytes);
    message.add_string(kTensorDType, std::string(name_of(tensor.dtype())));
    message.add_bytes(kProto, to_tensor_proto(tensor));
    return bytes;
  }

  /// Writes a vocabulary before the first step that uses it.
  int64_t number_of(const std::shared_ptr<Resource>& object) {
    const std::optional<Vocabulary> vocabulary = Vocabulary::with_table(object);
    if (!vocabulary)
      throw argument_error("the expression uses {}, which lives in this process alone",
                           object->describe());
    const auto [place, is_new] = vocabularies_.emplace(object.get(), std::ssize(vocabularies_));
    if (is_new) {
      const VocabularyOptions& options = vocabulary->options();
      pbf_writer message(message_, kVocabulary);
      message.add_message(kTokens, tensor_message({vocabulary->tokens(), {vocabulary->size()}}));
      message.add_int64(kFirstId, options.first_id);
      if (options.default_id) message.add_int64(kDefaultId, *options.default_id);
      message.add_int64(kBuckets, options.num_oov_buckets);
      message.add_string(kIdDType, std::string(name_of(options.dtype)));
    }
    return place->second;
  }

  void write_setting(const Attribute& value, pbf_writer& message) {
    if (const auto* flag = std::get_if<bool>(&value)) message.add_bool(kFlag, *flag);
    if (const auto* integer = std::get_if<int64_t>(&value)) message.add_int64(kInteger, *integer);
    if (const auto* real = std::get_if<double>(&value)) message.add_double(kReal, *real);
    if (const auto* text = std::get_if<std::string>(&value)) message.add_bytes(kText, *text);
    if (const auto* dtype = std::get_if<DType>(&value))
      message.add_string(kDType, std::string(name_of(*dtype)));
    if (const auto* integers = std::get_if<Shape>(&value))
      message.add_message(kIntegers,
                          tensor_message({array_of(Dims(*integers)), {integers->rank()}}));
    if (const auto* object = std::get_if<std::shared_ptr<Resource>>(&value))
      message.add_int64(kVocabularyNumber, number_of(*object));
  }

  std::string step_message(const Step& step) {
    const ExprNode& node = step.node();
    std::string bytes;
    pbf_writer message(bytes);
    message.add_enum(kForm, static_cast<int32_t>(node.form));
    for (const size_t arg : step.args) message.add_uint64(kArgument, arg);
    if (node.form == Form::field || node.form == Form::with_field)
      message.add_bytes(kKey, node.key);
    if (node.form == Form::item) message.add_int64(kPosition, node.position);
    if (node.form == Form::nest) {
      message.add_enum(kNestForm, static_cast<int32_t>(node.structure.form()));
      for (const std::string& key : node.structure.keys()) message.add_bytes(kKey, key);
    }
    if (node.form == Form::apply) {
      message.add_string(kOp, node.op->name());
      for (const auto& [name, value] : node.op->changed_settings()) {
        pbf_writer setting(message, kSetting);
        setting.add_string(kName, name);
        write_setting(value, setting);
      }
    }
    for (const Value& value : node.constant.leaves()) {
      message.add_enum(kKind, static_cast<int32_t>(value.kind()));
      for (const Tensor& part : value.parts()) message.add_message(kPart, tensor_message(part));
      if (value.is_literal()) message.add_bool(kIsLiteral, true);
    }
    return bytes;
  }

  std::string bytes_ = kExpressionEnvelope.header();
  pbf_writer message_{bytes_};
  std::map<const Resource*, int64_t> vocabularies_;
};

Error unknown_field() { return kExpressionEnvelope.damaged("it holds an unknown field"); }

Tensor read_tensor(pbf_reader message) {
  std::string dtype;
  std::string_view proto;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case nested(kTensorDType):
        dtype = message.get_string();
        break;
      case nested(kProto):
        proto = wire::view_of(message);
        break;
      default:
        throw unknown_field();
    }
  }
  if (dtype_named(dtype) == DType::variant) throw kExpressionEnvelope.damaged("it holds a variant");
  Tensor tensor = from_tensor_proto(proto, dtype_named(dtype));
  if (tensor.size() > std::ssize(proto))
    throw kExpressionEnvelope.damaged("a tensor leaves values out");
  return tensor;
}

Vocabulary read_vocabulary(pbf_reader message) {
  Tensor tokens = Tensor::of<int64_t>({});
  VocabularyOptions options;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case nested(kTokens):
        tokens = read_tensor(message.get_message());
        break;
      case number(kFirstId):
        options.first_id = message.get_int64();
        break;
      case number(kDefaultId):
        options.default_id = message.get_int64();
        break;
      case number(kBuckets):
        options.num_oov_buckets = message.get_int64();
        break;
      case nested(kIdDType):
        options.dtype = dtype_named(message.get_string());
        break;
      default:
        throw unknown_field();
    }
  }
  return Vocabulary(tokens, options);
}

template <class T>
const T& earlier(const std::vector<T>& items, uint64_t number) {
  if (number >= items.size())
    throw kExpressionEnvelope.damaged("it refers to something that it does not hold");
  return items[number];
}

Attributes::value_type read_setting(pbf_reader message,
                                    const std::vector<Vocabulary>& vocabularies) {
  std::string name;
  Attribute value;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case nested(kName):
        name = message.get_string();
        break;
      case number(kFlag):
        value = message.get_uint64() != 0;
        break;
      case number(kInteger):
        value = message.get_int64();
        break;
      case wire::fixed64(kReal):
        value = message.get_double();
        break;
      case nested(kText):
        value = message.get_bytes();
        break;
      case nested(kDType):
        value = dtype_named(message.get_string());
        break;
      case nested(kIntegers):
        value = Shape(read_tensor(message.get_message()).span<int64_t>());
        break;
      case number(kVocabularyNumber):
        value = earlier(vocabularies, message.get_uint64()).table();
        break;
      default:
        throw unknown_field();
    }
  }
  return {name, value};
}

/// A step's fields, none of them trusted.
struct StoredStep {
  StoredStep(pbf_reader message, const std::vector<Expr>& steps,
             const std::vector<Vocabulary>& vocabularies) {
    while (message.next()) {
      switch (message.tag_and_type()) {
        case number(kForm):
          form = message.get_enum();
          break;
        case number(kArgument):
          args.push_back(earlier(steps, message.get_uint64()));
          break;
        case nested(kKey):
          keys.push_back(message.get_bytes());
          break;
        case number(kPosition):
          position = message.get_int64();
          break;
        case nested(kOp):
          op = message.get_string();
          break;
        case nested(kSetting):
          settings.push_back(read_setting(message.get_message(), vocabularies));
          break;
        case number(kNestForm):
          nest_form = message.get_enum();
          break;
        case number(kKind):
          kind = message.get_enum();
          break;
        case nested(kPart):
          parts.push_back(read_tensor(message.get_message()));
          break;
        case number(kIsLiteral):
          is_literal = message.get_uint64() != 0;
          break;
        default:
          throw unknown_field();
      }
    }
  }

  static Error malformed() {
    return kExpressionEnvelope.damaged("a step's fields do not fit together");
  }
  static bool is(int32_t number, auto enumerator) {
    return number == static_cast<int32_t>(enumerator);
  }

  Element constant() const {
    if (parts.empty()) return {};
    if (is(kind, Kind::dense) && parts.size() == 1)
      return is_literal ? Value::literal(parts[0]) : parts[0];
    if (is(kind, Kind::ragged)) return RaggedTensor(parts[0], {parts.begin() + 1, parts.end()});
    if (!is(kind, Kind::sparse) || parts.size() != 3) throw malformed();
    return SparseTensor(parts[kIndicesPart], parts[0],
                        Shape(parts[kDenseShapePart].span<int64_t>()));
  }

  Expr nest() const {
    const std::vector<Structure> leaves(args.size());
    if (is(nest_form, Structure::Form::none) && args.empty())
      return Expr::nest(Structure::none(), {});
    if (is(nest_form, Structure::Form::tuple)) return Expr::nest(Structure::tuple(leaves), args);
    if (!is(nest_form, Structure::Form::dict) || keys.size() != args.size()) throw malformed();
    return Expr::nest(Structure::dict(keys, leaves), args);
  }

  Expr expression() const {
    if (is(form, Form::input)) return Expr::input();
    if (is(form, Form::constant)) return constant();
    if (is(form, Form::nest)) return nest();
    if (is(form, Form::apply)) return Expr::apply(Op(op, settings), args);
    if (is(form, Form::item) && !args.empty()) return args[0][position];
    if (is(form, Form::field) && args.size() == 1 && keys.size() == 1) return args[0][keys[0]];
    if (is(form, Form::with_field) && args.size() == 2 && keys.size() == 1)
      return args[0].with(keys[0], args[1]);
    throw malformed();
  }

  int32_t form = -1;
  int32_t nest_form = -1;
  int32_t kind = -1;
  std::vector<Expr> args;
  std::vector<std::string> keys;
  int64_t position = 0;
  std::string op;
  Attributes settings;
  std::vector<Tensor> parts;
  bool is_literal = false;
};

}  // namespace

std::string encode_expression(const Expr& expression) { return Writer().write(expression); }

Expr decode_expression(std::string_view bytes) {
  const std::string_view body = kExpressionEnvelope.open(bytes);
  std::vector<Vocabulary> vocabularies;
  std::vector<Expr> steps;
  try {
    for (pbf_reader message(body.data(), body.size()); message.next();) {
      switch (message.tag_and_type()) {
        case nested(kVocabulary):
          vocabularies.push_back(read_vocabulary(message.get_message()));
          break;
        case nested(kStep):
          steps.push_back(StoredStep(message.get_message(), steps, vocabularies).expression());
          break;
        default:
          throw unknown_field();
      }
    }
  } catch (const protozero::exception& error) {
    throw kExpressionEnvelope.damaged(error.what());
  }
  return earlier(steps, steps.size() - 1);
}

void io::save_expression(const Expr& expression, const std::string& path) {
  const std::string bytes =
      with_context("save_expression", [&] { return encode_expression(expression); });
  NewFile file(path);
  file.write(bytes);
  file.publish();
}

Expr io::load_expression(const std::string& path) {
  return with_context(path, [&] { return decode_expression(LocalFile(path, {}).read_to_end()); });
}

}  // namespace feedmill
