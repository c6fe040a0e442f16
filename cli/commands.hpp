// The commands, apart from the parsing of their arguments.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "picture.hpp"

namespace pixkern::cli {

inline constexpr char kKernelNames[] = "sobel-x, sobel-y, laplacian and sharpen";

struct FilterRequest : PictureRequest {
  std::optional<std::string> kernel;
  std::optional<std::string> row;
  std::optional<std::string> column;
  std::string scale = "sum";
  std::optional<Anchor> anchor;
  bool flip = false;
};

struct BlurRequest : PictureRequest {
  std::optional<double> sigma;
  std::optional<double> sigma_y;
  std::optional<int> radius;
  std::optional<BoxSize> size;
};

struct BilateralRequest : PictureRequest {
  double sigma_space = 0;
  double sigma_range = 0;
  std::optional<std::filesystem::path> guide;
  /// Its border, fill and device are replaced by those of `options`.
  BilateralOptions bilateral;
};

/// It has no output but `scores` and `draw`, which may be empty.
struct MatchRequest : PictureRequest {
  std::vector<std::filesystem::path> templates;
  /// None, one for all the templates, or one for each.
  std::vector<std::filesystem::path> masks;
  /// Its masks and its device are not used.
  FindOptions find;
  std::filesystem::path scores;
  std::filesystem::path draw;
  bool json = false;
};

/// Its input is the moved picture. Its output may be empty.
struct RegisterRequest : PictureRequest {
  std::filesystem::path reference;
  bool json = false;
};

struct RepeatRequest : PictureRequest {
  std::optional<int> x;
  std::optional<int> y;
};

/// It has no output.
struct DctRequest : PictureRequest {
  std::optional<std::pair<int, int>> block;
  bool json = false;
};

struct ConvertRequest : PictureRequest {
  std::optional<PixelType> depth;
  std::optional<int> channels;
};

/// It has no output.
struct CompareRequest : PictureRequest {
  std::filesystem::path other;
  std::optional<double> peak;
  bool json = false;
};

void run_filter(const FilterRequest& request);
void run_blur(const BlurRequest& request);
void run_bilateral(const BilateralRequest& request);
/// Whether anything matched.
bool run_match(const MatchRequest& request);
void run_spectrum(const PictureRequest& request);
void run_register(const RegisterRequest& request);
void run_repeat(const RepeatRequest& request);
void run_dct(const DctRequest& request);
void run_convert(const ConvertRequest& request);
void run_compare(const CompareRequest& request);
void run_devices(bool json);

}  // namespace pixkern::cli
