#pragma once

#include <sys/types.h>

#include <filesystem>
#include <stop_token>
#include <string>

#include "core/error.h"
#include "core/value.h"

namespace kiln {

// Whether the name is that of a Blender file, or of one of its backups.
bool is_blend_file(const std::filesystem::path& file);

class BlenderCrash : public Error {
 public:
  using Error::Error;
};

// The user's Blender, without a window, running a module of blender/kiln/. The two exchange lines of JSON, as
// blender/kiln/main.py describes.
class BlenderProcess {
 public:
  // `request` is the first message, whose "module" names the one to run. Throws InputError if there is no Blender
  // that will do.
  BlenderProcess(const Value& request, std::stop_token stop);
  ~BlenderProcess();
  BlenderProcess(const BlenderProcess&) = delete;
  BlenderProcess& operator=(const BlenderProcess&) = delete;

  // For the files that pass between the two. It lasts as long as this does.
  const std::filesystem::path& folder() const { return folder_; }

  void send(const Value& message) const;
  // Throws InputError if the module refuses, Error if it fails, BlenderCrash, or Interrupted.
  Value receive();
  // Gives back Blender's memory, and leaves the folder.
  void end();

 private:
  void start();
  void check_version();
  void release();
  std::string cause_of_death();

  std::stop_token stop_;
  std::string program_;
  std::filesystem::path folder_;
  pid_t process_ = 0;
  int status_ = 0;
  int socket_ = -1;
  std::string received_;
};

}  // namespace kiln
