// Input that the program will not work with, so trying again is no use until someone changes it.
#pragma once

#include <stdexcept>

namespace mfaktd {

// A file past a limit or in a format we cannot read, or work that another instance has. Nothing was changed.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace mfaktd
