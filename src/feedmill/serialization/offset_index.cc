#include "feedmill/serialization/offset_index.h"

#include <farmhash.h>

#include <atomic>
#include <filesystem>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "feedmill/io/new_file.h"
#include "feedmill/serialization/envelope.h"

namespace feedmill {
namespace {

namespace fs = std::filesystem;

constexpr Envelope kIndexEnvelope{"FMIX", 1, "the offset index"};
enum OffsetIndexField : uint8_t { kSubject = 1, kGaps, kJumps };
constexpr std::chrono::days kIndexKeptUnused(30);

fs::path index_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (variable("XDG_CACHE_HOME").is_absolute())
    return variable("XDG_CACHE_HOME") / "feedmill/indexes";
  return variable("HOME").is_absolute() ? variable("HOME") / ".cache/feedmill/indexes" : "";
}

void remove_unused_indexes(const fs::path& folder) {
  const auto oldest = fs::file_time_type::clock::now() - kIndexKeptUnused;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".index" && entry.last_write_time(ignored) < oldest)
      fs::remove(entry, ignored);
  }
}

}  // namespace

std::string encode_offset_index(const OffsetIndex& index, const std::string& subject) {
  std::string bytes = kIndexEnvelope.header();
  protozero::pbf_writer message(bytes);
  message.add_bytes(kSubject, subject);
  // In pieces, since a protobuf field holds less than 2 GiB.
  constexpr size_t kPiece = 1 << 20;
  for (size_t first = 0; first < index.starts.size(); first += kPiece) {
    protozero::packed_field_int64 gaps(message, kGaps);
    for (size_t i = first; i < std::min(first + kPiece, index.starts.size()); ++i)
      gaps.add_element(index.starts[i] - (i > 0 ? index.starts[i - 1] : 0));
  }
  for (const auto& [record, line] : index.lines.jumps())
    message.add_int64(kJumps, record), message.add_int64(kJumps, line);
  return Envelope::sealed(std::move(bytes));
}

OffsetIndex decode_offset_index(std::string_view bytes, const std::string& subject,
                                int64_t file_size) {
  const std::string_view body = kIndexEnvelope.open(bytes);
  OffsetIndex index;
  std::string found;
  std::vector<int64_t> jumps;
  const auto within_file = [&](int64_t count, int64_t before) {
    return count >= 0 && count <= file_size + 1 - before
               ? before + count
               : throw kIndexEnvelope.damaged("it does not fit the file");
  };
  try {
    for (protozero::pbf_reader message(body.data(), body.size()); message.next();) {
      if (message.tag_and_type() == wire::nested(kSubject)) {
        found = message.get_bytes();
      } else if (message.tag_and_type() == wire::nested(kGaps)) {
        for (const int64_t gap : message.get_packed_int64())
          index.starts.push_back(within_file(gap, index.starts.empty() ? 0 : index.starts.back()));
      } else {
        jumps.push_back(within_file(
            message.tag_and_type() == wire::number(kJumps) ? message.get_int64() : -1, 0));
      }
    }
  } catch (const protozero::exception& error) {
    throw kIndexEnvelope.damaged(error.what());
  }
  if (found != subject || index.starts.empty())
    throw data_error("the offset index is of another file");
  for (size_t i = 0; i + 1 < jumps.size(); i += 2) index.lines.add(jumps[i], jumps[i + 1]);
  return index;
}

StoredIndex::StoredIndex(const std::string& path, const std::string& framing,
                         const FileStamp& stamp)
    : file_size_(stamp.size) {
  std::error_code ignored;
  const std::string name =
      fmt::format("{}\n{}", fs::weakly_canonical(path, ignored).string(), framing);
  subject_ = fmt::format("{}\n{}", name, to_string(stamp));
  if (const fs::path folder = index_folder(); !folder.empty())
    location_ = folder / fmt::format("{:016x}.index", util::Fingerprint64(name));
}

std::optional<OffsetIndex> StoredIndex::load() const try {
  std::error_code ignored;
  if (!fs::is_regular_file(location_, ignored)) return std::nullopt;
  OffsetIndex index =
      decode_offset_index(LocalFile(location_, {}).read_to_end(), subject_, file_size_);
  fs::last_write_time(location_, fs::file_time_type::clock::now(), ignored);
  return index;
} catch (const std::exception&) {
  return std::nullopt;
}

void StoredIndex::store(const OffsetIndex& index) const try {
  if (location_.empty()) return;
  const fs::path folder = fs::path(location_).parent_path();
  // An index tells a file's name and the sizes of its records.
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  static std::atomic<bool> has_tidied = false;
  if (!has_tidied.exchange(true)) remove_unused_indexes(folder);
  NewFile file(location_);
  file.write(encode_offset_index(index, subject_));
  file.put_in_place();
} catch (const std::exception&) {  // The index at hand serves this process.
}

}  // namespace feedmill
