#include "gateway/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>

#include <clocale>

#include "core/error.h"
#include "core/suggest.h"
#include "core/text.h"
#include "gateway/upload.h"
#include "storage/files.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPieceBytes = 256 << 10;

// libarchive takes names to be in the thread's locale.
class Utf8Locale {
 public:
  Utf8Locale() = default;
  ~Utf8Locale() {
    uselocale(before_);
    if (own_ != nullptr) freelocale(own_);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;

 private:
  locale_t own_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before_ = uselocale(own_);
};

const char* error_of(archive* failed) {
  const char* text = archive_error_string(failed);
  return text == nullptr ? "it is damaged" : text;
}

// Windows writes names in its console's code page, and does not say which. This is that of western Europe.
std::string name_of(archive_entry* entry) {
  const char* stored = archive_entry_pathname(entry);
  std::string name = stored == nullptr ? "" : stored;
  if (printable(name) == name) return name;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "CP850"), iconv_close);
  std::string text(3 * name.size(), '\0');
  char* from = name.data();
  char* to = text.data();
  size_t left = name.size();
  size_t space = text.size();
  iconv(converter.get(), &from, &left, &to, &space);
  return text.substr(0, text.size() - space);
}

void unpack_entries(archive* zip, const fs::path& folder, int64_t& room) {
  const std::string too_large = fmt::format("it unpacks to over {}, the gateway's limit", describe_bytes(room));
  std::string piece(kPieceBytes, '\0');
  archive_entry* entry = nullptr;
  for (size_t count = 1;; ++count) {
    const int result = archive_read_next_header(zip, &entry);
    if (result == ARCHIVE_EOF) return;
    if (result < ARCHIVE_WARN) throw InputError("{}", error_of(zip));
    if (count > kMostUploadFiles) throw InputError("it may hold {} files at most", kMostUploadFiles);
    if (archive_entry_filetype(entry) == AE_IFDIR) continue;
    const std::string name = checked_upload_path(name_of(entry));
    if (archive_entry_filetype(entry) != AE_IFREG)
      throw InputError("{} is a link; put the file itself in the zip", in_quotes(name));
    if (archive_entry_is_encrypted(entry) != 0) throw InputError("it has a password; unpack it, and drop the folder");
    if (archive_entry_size(entry) > room) throw InputError("{}", too_large);
    fs::create_directories((folder / name).parent_path());
    const File file(folder / name, O_WRONLY | O_CREAT | O_EXCL);
    while (const la_ssize_t size = archive_read_data(zip, piece.data(), piece.size())) {
      if (size < 0) throw InputError("{}: {}", in_quotes(name), error_of(zip));
      room -= size;
      if (room < 0) throw InputError("{}", too_large);
      file.write({piece.data(), static_cast<size_t>(size)});
    }
  }
}

}  // namespace

void unpack_zip(int descriptor, const fs::path& folder, int64_t& room) try {
  const Utf8Locale locale;
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  // Only its table of contents tells a link from a file, and a zip that was cut short has none.
  archive_read_support_format_zip_seekable(reader.get());
  if (archive_read_open_fd(reader.get(), descriptor, kPieceBytes) != ARCHIVE_OK)
    throw InputError("this is not a zip, or only part of one");
  unpack_entries(reader.get(), folder, room);
} catch (const std::runtime_error& error) {
  throw InputError("{}: {}", folder.string(), error.what());
}

void read_in_pieces(const fs::path& file, const std::function<void(std::string_view)>& take) {
  const File source(file, O_RDONLY);
  std::string piece(kPieceBytes, '\0');
  for (int64_t offset = 0;;) {
    const size_t count = source.read_at(offset, piece);
    if (count == 0) return;
    take({piece.data(), count});
    offset += static_cast<int64_t>(count);
  }
}

ArchiveWriter::ArchiveWriter(ArchiveFormat format, Sink sink)
    : sink_(std::move(sink)), archive_(archive_write_new(), archive_write_free) {
  const Utf8Locale locale;
  if (format == ArchiveFormat::kZip) {
    check(archive_write_set_format_zip(archive_.get()));
    // Some programs cannot find the end of a streamed file that is not deflated.
    check(archive_write_set_options(archive_.get(), "compression=deflate,compression-level=1"));
  } else {
    check(archive_write_set_format_pax_restricted(archive_.get()));
  }
  check(archive_write_set_bytes_per_block(archive_.get(), 0));
  const auto write = [](archive*, void* context, const void* bytes, size_t count) -> la_ssize_t {
    auto& self = *static_cast<ArchiveWriter*>(context);
    try {
      self.sink_({static_cast<const char*>(bytes), count});
      return static_cast<la_ssize_t>(count);
    } catch (...) {
      self.sink_failure_ = std::current_exception();
      return -1;
    }
  };
  check(archive_write_open(archive_.get(), this, nullptr, write, nullptr));
}

// Freeing an open archive would finish it.
ArchiveWriter::~ArchiveWriter() {
  sink_ = [](std::string_view) {};
  archive_.reset();
}

void ArchiveWriter::add(const std::string& name, const fs::path& file) {
  const Utf8Locale locale;
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) throw_file_error(file, "read");
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  // Whoever submitted the job chose the name, and Windows takes a backslash for a folder.
  archive_entry_set_pathname(entry.get(), checked_upload_path(printable_line(name)).c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), status.st_size);
  archive_entry_set_mtime(entry.get(), status.st_mtim.tv_sec, 0);
  check(archive_write_header(archive_.get(), entry.get()));
  read_in_pieces(
      file, [&](std::string_view piece) { check(archive_write_data(archive_.get(), piece.data(), piece.size())); });
  check(archive_write_finish_entry(archive_.get()));
}

void ArchiveWriter::finish() { check(archive_write_close(archive_.get())); }

void ArchiveWriter::check(int64_t result) {
  if (sink_failure_) std::rethrow_exception(sink_failure_);
  if (result < 0 && result != ARCHIVE_WARN) throw Error("cannot write an archive: {}", error_of(archive_.get()));
}

}  // namespace kiln
