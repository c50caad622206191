#include "harness.h"

#include <farmhash.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "feedmill/io/local_file.h"

namespace fuzz {
namespace {

std::map<std::string, const Target*>& targets() {
  static std::map<std::string, const Target*> all;
  return all;
}

const Target* chosen = nullptr;
std::string scratch_folder;

}  // namespace

Target::Target(std::string name, std::function<void(std::string_view)> run,
               std::function<Inputs()> seeds)
    : run(std::move(run)), seeds(std::move(seeds)) {
  targets().emplace(std::move(name), this);
}

void require(bool holds, std::string_view message) {
  if (holds) return;
  fmt::print(stderr, "broken property: {}\n", message);
  std::abort();
}

bool succeeds(const std::function<void()>& body) try {
  body();
  return true;
} catch (const fm::Error&) {
  return false;
}

void require_valid(const fm::Element& element) try {
  for (const fm::Value& value : element.leaves()) {
    const auto& parts = value.parts();
    if (value.kind() == fm::Kind::sparse)
      fm::SparseTensor(parts[1], parts[0], fm::Shape(parts[2].span<int64_t>()));
    if (value.kind() == fm::Kind::ragged)
      fm::RaggedTensor(parts[0], {parts.begin() + 1, parts.end()});
    const fm::Array& stored = parts[0].values();
    for (int64_t i = 0; stored.dtype() == fm::DType::string && i < stored.size(); ++i)
      require(stored.data<int64_t>()[i] <= stored.data<int64_t>()[i + 1], "offsets rise");
    for (int64_t i = 0; stored.dtype() == fm::DType::boolean && i < stored.size(); ++i)
      require(stored.data<uint8_t>()[i] <= 1, "a bool is 0 or 1");
    stored.copy();
  }
} catch (const fm::Error& error) {
  require(std::string_view(error.what()).contains("the limit"), error.what());
}

void drain(const fm::Dataset& dataset, const fm::IteratorOptions& options) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(30);
  const std::optional<fm::ElementSpec> spec = dataset.known_spec();
  fm::Iterator iterator = (dataset | fm::with_options({.threads = 1})).iterator(options);
  for (int errors = 0, count = 0;
       errors < 4 && count < 200 && std::chrono::steady_clock::now() < deadline;) {
    fm::Element element;
    std::optional<fm::NoValue> reason;
    if (!succeeds([&] { reason = iterator.try_read_into(element); })) {
      ++errors;
    } else if (reason == fm::NoValue::end) {
      break;
    } else if (reason) {
      iterator.wait();
    } else {
      ++count;
      require_valid(element);
      for (size_t leaf = 0; spec && leaf < spec->leaves().size(); ++leaf)
        require(element.leaves()[leaf].spec().is_compatible_with(spec->leaves()[leaf]),
                "an element has the dataset's spec");
    }
  }
  iterator.save();
}

uint8_t take_byte(std::string_view& bytes) {
  return bytes.empty() ? 0 : std::exchange(bytes, bytes.substr(1))[0];
}

Inputs parts_of(std::string_view bytes) {
  Inputs parts;
  return boost::iter_split(parts, bytes, boost::first_finder(kSeparator));
}

std::string scratch_path(std::string_view name) {
  return fmt::format("{}/{}", scratch_folder, name);
}

std::string written(std::string_view name, std::string_view bytes) {
  std::filesystem::remove(scratch_path(name));
  std::ofstream(scratch_path(name), std::ios::binary) << bytes;
  return scratch_path(name);
}

std::string contents_of(const std::string& path) { return fm::LocalFile(path, {}).read_to_end(); }

fm::Element sample_rows() {
  using fm::Tensor;
  return {{"d", Tensor::of<float>({1, 2, 3, 4, 5, 6}, {3, 2})},
          {"s", fm::SparseTensor(Tensor::of<int64_t>({0, 0, 2, 0, 2, 1}, {3, 2}),
                                 Tensor::of<int64_t>({7, 8, 9}), {3, 4})},
          {"r", fm::RaggedTensor::from_row_lengths(Tensor::of<int64_t>({1, 2, 300}),
                                                   Tensor::of<int64_t>({2, 0, 1}))},
          {"t", Tensor::of<std::string>({"a b", "", "c"})}};
}

}  // namespace fuzz

/// FUZZ_TARGET names the target, or else all are listed. FUZZ_FOLDER is for its files.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("FUZZ_TARGET");
  const char* folder = std::getenv("FUZZ_FOLDER");
  if (name == nullptr || folder == nullptr) {
    for (const auto& [known, target] : fuzz::targets()) fmt::print("{}\n", known);
    std::exit(0);
  }
  fuzz::chosen = fuzz::targets().at(name);
  fuzz::scratch_folder = std::filesystem::absolute(folder) / "scratch";
  std::filesystem::remove_all(fuzz::scratch_folder);
  std::filesystem::create_directories(fuzz::scratch_folder);
  setenv("XDG_CACHE_HOME", fuzz::scratch_folder.c_str(), 1);
  // Low limits keep inputs quick, and show whatever allocates without asking them.
  fm::set_limit(fm::Limit::max_array_bytes, 1 << 21);
  fm::set_limit(fm::Limit::max_decompressed_bytes, 1 << 23);
  const auto corpus = std::filesystem::path(folder) / "corpus";
  if (!exists(corpus) || !is_empty(corpus)) return 0;
  for (const std::string& seed : fuzz::chosen->seeds())
    fuzz::written(fmt::format("../corpus/seed-{:016x}", util::Fingerprint64(seed)), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  fuzz::succeeds([&] { fuzz::chosen->run({data, size}); });
  return 0;
}
