#pragma once

#include "core/error.h"
#include "core/hash.h"

namespace kiln {

// The coordinator cannot be reached, or cannot take the request now. Trying again may help.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// A disk, a quota or a store's size cap has no room. Nothing was damaged.
class DiskFull : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

// The token is wrong, or is for the other role.
class AccessDenied : public Error {
 public:
  using Error::Error;
};

class MissingBlob : public Error {
 public:
  explicit MissingBlob(const Hash& name) : Error("blob {} is missing or damaged", name.hex()), name_(name) {}
  const Hash& name() const { return name_; }

 private:
  Hash name_;
};

// A stop was requested.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

}  // namespace kiln
