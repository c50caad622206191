#pragma once

#include <string>
#include <string_view>

namespace feedmill {

/// A file that appears at its path whole, or not at all. Errors name the path.
class NewFile {
 public:
  explicit NewFile(std::string path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  /// Leaves nothing behind unless the file was published.
  ~NewFile();

  void write(std::string_view bytes);
  /// Puts the bytes on the disk.
  void sync();
  /// Puts the file in place of whatever the path named. Without `sync` first, a power cut may leave
  /// it damaged.
  void put_in_place();
  /// Puts the names in its folder on the disk.
  void sync_folder() const;
  /// All three, so that the file outlasts a power cut from now on.
  void publish();

 private:
  void check(bool succeeded, std::string_view action) const;

  std::string path_;
  std::string temporary_path_;
  int descriptor_;
  bool has_name_ = false;
};

}  // namespace feedmill
