// What the commands that turn one picture into another share.
#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>

#include <pixkern/pixkern.hpp>

namespace pixkern::cli {

/// The command line itself is wrong, whatever the input: exit status 2.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Runs `step`, whose bad arguments can only come from the command line.
auto as_usage(auto step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    throw UsageError(error.what());
  }
}

struct PictureRequest {
  std::filesystem::path input;
  std::filesystem::path output;
  /// Its device is empty under --device auto.
  FilterOptions options;
  int threads = 0;
  /// Its metadata is empty.
  WriteOptions writing;
  bool overwrite = false;
};

struct Picture {
  Image pixels;
  Metadata metadata;
};

using Filter = std::function<Image(const Image&, const FilterOptions&)>;

struct Operation {
  /// For each sample; it decides whether a GPU is worth starting.
  double products;
  Filter apply;
  /// If set, makes the result's alpha channel. Otherwise alpha is filtered, and weights the
  /// colours.
  Filter apply_to_alpha = nullptr;
  /// Whether `apply` sees to alpha itself.
  bool keeps_alpha = false;
};

inline bool has_alpha(const Image& picture) { return picture.shape().channels % 2 == 0; }

inline bool is_colour(const Shape& shape) { return shape.channels >= 3; }

inline double white_of(const Image& picture) {
  return picture.type() == PixelType::uint8 ? 255 : 65535;
}

inline bool has_transparency(const Image& picture) {
  return has_alpha(picture) && !has_uniform_alpha(picture, white_of(picture));
}

/// Refuses to write over `source` unless asked to. `role` goes into the message.
void check_kept(const PictureRequest& request, std::string_view role,
                const std::filesystem::path& source);

/// That the picture's pixels can hold the option `name`.
void check_level(const Image& picture, std::string_view name, double value);

/// That the output can hold such a result, before the work is done.
void check_output(const PictureRequest& request, PixelType type, const Shape& shape);

/// The roles go into the message.
void check_one_size(std::string_view role, const Shape& shape, std::string_view other_role,
                    const Shape& other);

/// To uint8 or uint16, where white stays white. Without alpha, it is as it looks on black.
Image converted(Image picture, int channels, PixelType type);

/// The colours alone, as they look on a black ground.
Image on_black(const Image& picture);

/// Checks the request against its input, and sets the thread limit.
Picture read_input(const PictureRequest& request);

/// With the request's options for JPEG.
void write_picture(const PictureRequest& request, const std::filesystem::path& path,
                   const ConstView& pixels, const Metadata& metadata = {});

void write_result(const PictureRequest& request, const Picture& picture,
                  const Operation& operation);

inline void process(const PictureRequest& request, const Operation& operation) {
  write_result(request, read_input(request), operation);
}

}  // namespace pixkern::cli
