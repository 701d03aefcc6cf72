#pragma once

// OpenImageIO brings over two hundred libraries with it, and linking it would slow the start of every command. Only
// this module links it, and Kiln loads the module for the first picture that needs it.

#include <functional>
#include <string>

#include "image_io/samples.h"

namespace kiln {

// Reads a file as the one format that is named. Returns its SampleLayout, its ICC profile and its samples, joined.
// `check_size` may throw before the samples are read. Throws std::runtime_error if the file cannot be read.
// Call it only through run_isolated().
extern "C" void kiln_read_samples(const char* format, const char* path, const std::function<void(Size)>& check_size,
                                  std::string& result);

}  // namespace kiln
