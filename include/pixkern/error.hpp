#pragma once

#include <stdexcept>
#include <string>

namespace pixkern {

/// What pixkern throws. The message names the operation, the cause and the way out.
class Error : public std::runtime_error {
 public:
  enum class Kind { argument, pixel_type, memory, file, device };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace pixkern
