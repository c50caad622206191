// Every op, on operands and settings that the input chooses. Blocks must agree with single rows.

#include <fuzzer/FuzzedDataProvider.h>

#include <random>

#include "feedmill/ops/effects.h"
#include "feedmill/ops/program.h"
#include "feedmill/ops/random/hash.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/partition.h"
#include "harness.h"

namespace fuzz {
namespace {

using fm::DType;
using fm::Kind;
using fm::Shape;
using fm::Tensor;

/// What all rows of an operand have in common.
struct Form {
  Kind kind;
  DType dtype;
  int64_t rank;
  int64_t ragged_rank;
};

class Chooser {
 public:
  explicit Chooser(std::string_view bytes)
      : data_(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) {}

  int64_t below(int64_t count) { return data_.ConsumeIntegralInRange<int64_t>(0, count - 1); }
  bool rarely() { return below(8) == 7; }

  int64_t integer() {
    constexpr std::array<int64_t, 16> kOdd = {-1,
                                              -2,
                                              -3,
                                              4,
                                              5,
                                              17,
                                              65,
                                              1000,
                                              1 << 19,
                                              INT32_MAX,
                                              int64_t{1} << 32,
                                              int64_t{1} << 62,
                                              fm::kNoLimit - 1,
                                              fm::kNoLimit,
                                              INT32_MIN,
                                              INT64_MIN};
    const int64_t choice = below(128);
    return choice < 112 ? choice % 4 : kOdd[choice - 112];
  }

  DType dtype() {
    constexpr std::array kUsual = {DType::int64, DType::float32, DType::string, DType::boolean};
    const int64_t choice = below(2 * fm::kDTypeCount + 2);
    return choice < fm::kDTypeCount + 2 ? kUsual[choice % 4]
                                        : static_cast<DType>(choice - fm::kDTypeCount - 2);
  }

  std::string text() {
    constexpr std::array kWords = {
        "",        " ",         "a",          "a b",       "1",      "-2.5",   "1,2",
        "é\xff",   "(a*)\\1",   "UTF8_CHAR",  "utf-8",     "strict", "ignore", "NFD",
        "REFLECT", "SYMMETRIC", "DESCENDING", "character", "space",  "a￭",     "▁a"};
    return rarely() ? data_.ConsumeRandomLengthString(40) : kWords[below(kWords.size())];
  }

  fm::Attribute setting(const fm::OpDefinition& op, const fm::Parameter& parameter) {
    using Type = fm::Parameter::Type;
    if (parameter.default_value && below(2) == 0) return {};
    if (parameter.name == "features" || parameter.name == "record_defaults")
      return fm::encode_features({{"a", feature()}});
    switch (parameter.type) {
      case Type::flag:
        return below(2) == 1;
      case Type::integer:
        return integer();
      case Type::real:
        return static_cast<double>(integer()) / 2;
      case Type::text:
        return text();
      case Type::dtype:
        return dtype();
      case Type::integers:
        return Shape(fm::integers_of(values(DType::int64, below(4))));
      default:
        if (op.store_access != fm::StoreAccess::none) return fm::SparseTensorsMap().store();
        return fm::Vocabulary(Tensor::of<std::string>({"a", "1"}),
                              {.first_id = integer(), .num_oov_buckets = integer()})
            .table();
    }
  }

  /// Mostly one that the parameter's name and type ask for.
  Form form(const fm::Parameter& parameter, DType shared) {
    const bool wants_sparse =
        parameter.name.starts_with("sp_") || parameter.name.starts_with("st_");
    const Kind usual = wants_sparse ? Kind::sparse : Kind::dense;
    const auto kind = below(3) < 2 ? usual : static_cast<Kind>(below(3));
    const DType type = rarely() ? dtype() : parameter.literal_dtype.value_or(shared);
    const int64_t rank = std::array{1, 2, 0, 1, 2, 0, 3, 4}[below(8)];
    return {kind, type, kind == Kind::ragged ? std::max<int64_t>(rank, 2) : rank,
            1 + below(std::max<int64_t>(rank - 1, 1))};
  }

  fm::Value value(const Form& form) {
    Shape shape;
    for (int64_t axis = 0; axis < form.rank; ++axis)
      shape.push_back(below(2) == 0 ? usual_size_ : below(4));
    if (form.kind == Kind::sparse) return sparse(form.dtype, shape);
    if (form.kind == Kind::ragged) return ragged(form, shape);
    // An empty tensor may have any other sizes.
    if (form.rank > 1 && fm::element_count(shape) == 0 && rarely())
      shape[shape[0] == 0 ? 1 : 0] = integer();
    if (form.rank == 1 && rarely()) shape[0] = below(70);
    return Tensor(values(form.dtype, fm::element_count(shape)), shape);
  }

 private:
  fm::Feature feature() {
    const DType type = dtype();
    switch (below(4)) {
      case 0:
        return fm::io::FixedLenFeature(Shape::filled(below(3), integer()), type);
      case 1:
        return fm::io::FixedLenSequenceFeature(Shape::filled(below(3), integer()), type, true);
      case 2:
        return fm::io::RaggedFeature(type, "", {{"uniform_row_length", "", integer()}});
      default:
        return fm::io::VarLenFeature(type);
    }
  }

  /// Numbers are in memory of their exact size, as NumPy's are, so that any overrun shows.
  fm::Array values(DType dtype, int64_t count) {
    if (dtype == DType::variant) throw fm::type_error("variants come only from ops");
    fm::ArrayBuilder out(dtype);
    for (int64_t i = 0; i < count; ++i) {
      if (dtype == DType::string) {
        out.append_string(text());
      } else if (dtype == DType::float32) {
        constexpr float kInfinity = std::numeric_limits<float>::infinity();
        *out.extend<float>(1) =
            rarely() ? std::array{NAN, kInfinity, -kInfinity, 1e-40F, 0.5F, -0.0F}[below(6)]
                     : static_cast<float>(integer());
      } else {
        const std::array<int64_t, 2> bits = {dtype == DType::boolean ? below(2) : integer(), 0};
        std::memcpy(out.extend(1), bits.data(), fm::item_size(dtype));
      }
    }
    fm::Array array = out.finish();
    if (dtype == DType::string || count == 0) return array;
    const auto exact =
        std::make_shared<std::vector<std::byte>>(array.data(), array.data() + array.nbytes());
    return {dtype, count, fm::Buffer::borrow(exact->data(), exact)};
  }

  fm::Value sparse(DType dtype, Shape shape) {
    for (int64_t axis = 0; axis < shape.rank(); ++axis)
      shape[axis] = rarely() ? integer() : shape[axis];
    const int64_t count =
        std::ranges::any_of(shape, [](int64_t size) { return size < 1; }) ? 0 : below(5);
    std::vector<int64_t> indices;
    for (int64_t i = 0; i < count * shape.rank(); ++i) {
      const int64_t size = shape[i % shape.rank()];
      indices.push_back(rarely() ? size - 1 : below(4) % size);
    }
    return fm::SparseTensor(Tensor::of(indices, {count, shape.rank()}),
                            {values(dtype, count), {count}}, shape);
  }

  fm::Value ragged(const Form& form, const Shape& shape) {
    std::vector<Tensor> partitions;
    int64_t rows = shape[0];
    for (int64_t level = 1; level <= form.ragged_rank; ++level) {
      std::vector<int64_t> splits = {0};
      const bool is_uniform = level == uniform_level_;
      for (int64_t row = 0; row < rows; ++row)
        splits.push_back(splits.back() + (is_uniform ? shape[level] : below(3)));
      partitions.push_back(is_uniform ? fm::uniform_partition(rows, shape[level])
                                      : Tensor::of(splits));
      rows = splits.back();
    }
    const Shape flat = Shape{rows} + shape.from_axis(form.ragged_rank + 1);
    return fm::RaggedTensor({values(form.dtype, fm::element_count(flat)), flat}, partitions);
  }

  FuzzedDataProvider data_;
  int64_t usual_size_ = (below(4) + 2) % 4;
  int64_t uniform_level_ = below(8);
};

const std::vector<std::string>& names() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> names = fm::op_names();
    std::erase_if(names, [](const std::string& name) { return fm::op_named(name).reads_files; });
    return names;
  }();
  return all;
}

fm::Columns run(const fm::Program& program, std::span<const fm::Element> rows, int64_t first) {
  std::vector<const fm::Element*> pointers;
  std::vector<int64_t> positions;
  for (const fm::Element& row : rows) pointers.push_back(&row), positions.push_back(first++);
  fm::Effects effects(nullptr);
  return program.run(fm::pack(pointers), std::ssize(rows), effects,
                     {std::vector<uint64_t>(program.seeds().size(), 1), 0, positions});
}

std::string text_of(const fm::Element& element) {
  std::string text = to_string(element.spec());
  for (const fm::Value& value : element.leaves()) {
    for (const Tensor& part : value.parts()) {
      if (part.dtype() == DType::int64)
        text += fmt::format(" {}", fm::to_string(part.span<int64_t>()));
      if (part.dtype() == DType::float32)
        text += fmt::format(" [{}]", fmt::join(part.span<float>(), ", "));
      for (int64_t i = 0; part.dtype() == DType::string && i < part.size(); ++i)
        text += " " + fm::quote(part.string_at(i));
    }
  }
  return text;
}

/// For whoever looks into a finding.
void show(const fm::Op& op, const std::vector<fm::Expr>& operands,
          const std::vector<fm::Element>& rows) {
  fmt::print(stderr, "op: {}\n", op.describe());
  for (const fm::Expr& operand : operands)
    fmt::print(stderr, "operand: {}\n",
               operand.node().key.empty() ? text_of(operand.node().constant) : "a field");
  for (const fm::Element& row : rows) fmt::print(stderr, "row: {}\n", text_of(row));
}

void call_op(std::string_view bytes) {
  const fm::OpDefinition& definition = fm::op_named(names()[take_byte(bytes) % names().size()]);
  const fm::Declaration& declaration = definition.declaration;
  Chooser choose(bytes);
  std::vector<fm::Attribute> settings;
  for (const fm::Parameter& parameter : declaration.parameters)
    settings.push_back(parameter.type == fm::Parameter::Type::operand
                           ? fm::Attribute()
                           : choose.setting(definition, parameter));

  // An operand is a constant, or a field that differs from row to row.
  std::vector<fm::Element> rows(1 + choose.below(3), fm::Element::dict({}));
  std::vector<fm::Expr> operands;
  const DType shared = choose.dtype();
  for (size_t i = 0,
              count = declaration.takes_list() ? 1 + choose.below(3) : declaration.operands.size();
       i < count; ++i) {
    const fm::Parameter& parameter = declaration.operand(i);
    const Form form = choose.form(parameter, shared);
    if (parameter.default_value && choose.below(2) == 0) {
      operands.emplace_back(fm::Element());
    } else if (choose.below(2) == 0) {
      operands.emplace_back(choose.value(form));
    } else {
      for (fm::Element& row : rows) row = row.with(std::to_string(i), choose.value(form));
      operands.push_back(definition.for_fields ? fm::element() : fm::col(std::to_string(i)));
    }
  }
  if (std::getenv("FUZZ_SHOW") != nullptr) show(fm::Op(definition, settings), operands, rows);

  const fm::Expr expression = fm::Expr::apply(fm::Op(definition, settings), operands);
  const fm::Program program(expression);
  std::optional<fm::Columns> block;
  succeeds([&] { block = run(program, rows, 0); });
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    fm::Element alone;
    const auto run_alone = [&] {
      alone = run(program, std::span(rows).subspan(row, 1), row).map([](const fm::Column& column) {
        return column.row(0);
      });
    };
    if (!block) run_alone();
    require(!block || succeeds(run_alone), "a row that fails alone fails its block");
    require_valid(alone);
    const std::optional<fm::ElementSpec> spec = program.infer(rows[row].spec());
    for (size_t leaf = 0; leaf < alone.leaves().size(); ++leaf) {
      const fm::Value& value = alone.leaves()[leaf];
      require(!spec || value.spec().is_compatible_with(spec->leaves()[leaf]),
              "a result has the inferred spec");
      if (block && value.dtype() != DType::variant &&
          definition.store_access == fm::StoreAccess::none)
        require(value == block->leaves()[leaf].row(row), "a block gives what its rows give alone");
    }
  }
  require_valid(fm::evaluate(expression, rows[0]));
}

Inputs random_calls() {
  std::mt19937 random(1);
  require(names().size() <= 256, "one byte chooses the op");
  Inputs seeds(20 * names().size(), std::string(160, '\0'));
  for (size_t i = 0; i < seeds.size(); ++i) {
    for (char& byte : seeds[i]) byte = static_cast<char>(random());
    seeds[i][0] = static_cast<char>(i % names().size());
  }
  return seeds;
}

const Target ops("ops", call_op, random_calls);

}  // namespace
}  // namespace fuzz
