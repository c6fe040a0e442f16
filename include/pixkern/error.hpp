#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace pixkern {

/// What pixkern throws. The message names the operation, the cause and the way out.
class Error : public std::runtime_error {
 public:
  enum class Kind { argument, pixel_type, memory, file, device };

  Error(Kind kind, const std::string& message, std::error_code code = {})
      : std::runtime_error(message), kind_(kind), code_(code) {}

  Kind kind() const { return kind_; }
  /// The system's cause, where it refused a file.
  std::error_code code() const { return code_; }

 private:
  Kind kind_;
  std::error_code code_;
};

}  // namespace pixkern
