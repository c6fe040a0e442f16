// Arguments in, exit status out.
#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cfloat>
#include <cmath>
#include <csignal>
#include <map>
#include <new>

#include "commands.hpp"
#include "kernel_text.hpp"

namespace pixkern::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

/// An option that takes one of a few words.
template <class Value, std::size_t kCount, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const Named<Value> (&names)[kCount], const std::string& help) {
  std::map<std::string, Value> words;
  for (const auto& [word, value] : names) words.emplace(word, value);
  const auto store = [&target, words](const std::string& word) { target = words.at(word); };
  return command.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(words));
}

/// Decimal only: CLI11 would read 010 as octal, and let NaN through a range.
template <class Number>
Number number_within(const std::string& text, Number lowest, Number highest) {
  const double value = parse_number(text).value_or(NAN);
  if (value >= lowest && value <= highest && value == static_cast<Number>(value))
    return static_cast<Number>(value);
  throw CLI::ValidationError(
      fmt::format("{:?} is not a {} from {} to {}", text,
                  std::is_integral_v<Number> ? "whole number" : "number (with a decimal point)",
                  lowest, highest));
}

template <class Number>
CLI::Validator within(Number lowest, Number highest) {
  return {[=](std::string& text) {
            text = fmt::to_string(number_within(text, lowest, highest));
            return std::string();
          },
          fmt::format("{} to {}", lowest, highest)};
}

BoxSize box_size(const std::string& text) {
  const std::size_t gap = text.find_first_of(",x");
  const auto side = [](const std::string& part) {
    return number_within(part, 1, Kernel::kMaxSide);
  };
  const int width = side(text.substr(0, gap));
  return {width, gap == std::string::npos ? width : side(text.substr(gap + 1))};
}

void add_kernel_options(CLI::App& command, FilterRequest& request) {
  auto* kernel = command.add_option(
      "-k,--kernel", request.kernel,
      fmt::format("A text file of taps, or \"1 2 1; 2 4 2; 1 2 1\", or one of {}", kKernelNames));
  command.add_option("--row", request.row, "The row of a separable kernel")->excludes(kernel);
  command.add_option("--column", request.column, "Its column; either may be left out")
      ->excludes(kernel);
  command.add_option("--scale", request.scale, "The divisor: a number, or sum (the default)");
  const auto store_anchor = [&](const std::pair<int, int>& at) {
    request.anchor = {at.first, at.second};
  };
  command
      .add_option_function<std::pair<int, int>>(
          "--anchor", store_anchor, "The tap on the output pixel; by default the middle one")
      ->delimiter(',')
      ->transform(within(0, Kernel::kMaxSide - 1))
      ->type_name("X,Y");
  command.add_flag("--flip", request.flip, "Flip the kernel: convolve, not correlate");
}

void add_file_options(CLI::App& command, PictureRequest& request) {
  command.add_option("input", request.input, "A PNG, JPEG, PGM or PPM file")->required();
  command.add_option("-o,--output", request.output, "A .png, .jpg, .pgm, .ppm or .npy file")
      ->required();
}

void add_picture_options(CLI::App& command, PictureRequest& request) {
  FilterOptions& options = request.options;
  add_choice(command, "--border", options.border, kBorderNames,
             "What lies beyond the edge; by default mirror");
  command.add_option("--fill", options.fill, "The value of the constant border; by default 0");
  command.add_option("--device", request.device, "auto (the default), cpu, cuda or cuda:N");
  command.add_option("--threads", request.threads, "The most CPU threads; by default all cores")
      ->transform(within(0, 65536));
  command.add_option("--quality", request.quality, "For JPEG output; by default 90")
      ->transform(within(1, 100));
  command.add_flag("--overwrite", request.overwrite, "Allow the output to replace the input");
}

void add_linear_options(CLI::App& command, PictureRequest& request) {
  FilterOptions& options = request.options;
  add_choice(command, "--extent", options.extent, kExtentNames,
             "The output's size; by default same");
  add_choice(command, "--rounding", options.rounding, kRoundingNames, "By default nearest");
  add_choice(command, "--dtype", options.dtype, kPixelTypeNames,
             "The output's pixel type; values saturate, and are not rescaled");
  add_picture_options(command, request);
}

void add_filter_command(CLI::App& app, FilterRequest& request) {
  CLI::App& command =
      *app.add_subcommand("filter", "Correlate or convolve a picture with a kernel");
  add_file_options(command, request);
  add_kernel_options(command, request);
  add_linear_options(command, request);
  command.footer(
      "Examples:\n"
      "  pixkern filter photo.jpg -o sharp.png --kernel \"0 -1 0; -1 6 -1; 0 -1 0\"\n"
      "  pixkern filter photo.jpg -o slope.npy --kernel sobel-x --dtype int16\n"
      "  pixkern filter photo.jpg -o soft.jpg --row \"1 4 6 4 1\" --column \"1 4 6 4 1\"");
  command.callback([&request] { run_filter(request); });
}

void add_blur_command(CLI::App& app, BlurRequest& request) {
  CLI::App& command = *app.add_subcommand("blur", "Blur a picture with a Gaussian or a box");
  add_file_options(command, request);
  constexpr int kMaxRadius = Kernel::kMaxSide / 2;
  const auto in_range = within(0.0, double{kMaxRadius});
  auto* sigma =
      command
          .add_option("-s,--sigma", request.sigma, "The Gaussian's standard deviation, in pixels")
          ->transform(in_range);
  command.add_option("--sigma-y", request.sigma_y, "Another one for the vertical")
      ->transform(in_range)
      ->needs(sigma);
  command
      .add_option("--radius", request.radius,
                  "Where it is cut off; by default 3 sigma, or 4 for 16 bits or transparency")
      ->transform(within(0, kMaxRadius))
      ->needs(sigma);
  command
      .add_option_function<std::string>(
          "--size", [&](const std::string& text) { request.size = box_size(text); },
          "A box's side, or its width and height")
      ->type_name("N|W,H")
      ->excludes(sigma);
  add_linear_options(command, request);
  command.footer(
      "Examples:\n"
      "  pixkern blur photo.jpg -o soft.jpg --sigma 2.5\n"
      "  pixkern blur photo.jpg -o streaked.png --size 51,1");
  command.callback([&request] { run_blur(request); });
}

void add_bilateral_command(CLI::App& app, BilateralRequest& request) {
  CLI::App& command = *app.add_subcommand("bilateral", "Smooth a picture, but keep its edges");
  add_file_options(command, request);
  BilateralOptions& options = request.bilateral;
  const CLI::Validator any_number = within(-DBL_MAX, DBL_MAX).description("");
  command.add_option("-s,--sigma-space", request.sigma_space, "How far to smooth, in pixels")
      ->transform(any_number)
      ->required();
  command
      .add_option(
          "-r,--sigma-range", request.sigma_range,
          "How large a difference to smooth away, in the guide's levels or else the picture's: "
          "of 255, or of 65535 for 16 bits")
      ->transform(any_number)
      ->required();
  command.add_option("--radius", options.radius, "Where the window ends; by default 2 sigma-space")
      ->transform(within(0, BilateralOptions::kMaxRadius));
  add_choice(command, "--window", options.window, kWindowNames, "By default square");
  add_choice(command, "--distance", options.distance, kDistanceNames,
             "Between two colours; by default l2");
  command.add_option("--guide", request.guide, "A picture of the same size to take distances on");
  command.add_option("--missing", options.missing, "The level of pixels that hold no data")
      ->transform(within(0, 65535));
  command.add_flag("--fill-missing", options.fill_missing, "Fill those from their neighbours");
  add_picture_options(command, request);
  command.footer(
      "Examples:\n"
      "  pixkern bilateral noisy.jpg -o clean.png --sigma-space 2 --sigma-range 40\n"
      "  pixkern bilateral depth.png -o whole.png -s 4 -r 15 --guide photo.jpg --missing 0 "
      "--fill-missing");
  command.callback([&request] { run_bilateral(request); });
}

int run(int argc, char** argv) {
  CLI::App app("Exact image filters on GPUs and CPUs", "pixkern");
  app.set_version_flag("--version", "pixkern " PIXKERN_VERSION);
  app.require_subcommand(0, 1);
  FilterRequest filter;
  add_filter_command(app, filter);
  BlurRequest blur;
  add_blur_command(app, blur);
  BilateralRequest bilateral;
  add_bilateral_command(app, bilateral);
  bool json = false;
  CLI::App& devices = *app.add_subcommand("devices", "List the devices that work can run on");
  devices.add_flag("--json", json, "Print JSON");
  devices.callback([&json] { run_devices(json); });
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty())
    throw UsageError("give a command: filter, blur, bilateral or devices; see --help");
  return 0;
}

/// Messages quote file names and contents, whose control characters must not reach the terminal.
int report(std::string_view message, int status) {
  std::string text;
  for (const unsigned char byte : message) {
    text += std::iscntrl(byte) != 0 ? fmt::format("\\x{:02x}", byte)
                                    : std::string(1, static_cast<char>(byte));
  }
  std::fprintf(stderr, "pixkern: %s\n", text.c_str());
  return status;
}

}  // namespace
}  // namespace pixkern::cli

int main(int argc, char** argv) {
  namespace cli = pixkern::cli;
  // A file size limit then fails the write, which removes its draft, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return cli::run(argc, argv);
  } catch (const cli::UsageError& error) {
    return cli::report(error.what(), cli::kWrongUsage);
  } catch (const std::bad_alloc&) {
    return cli::report("out of memory", cli::kFailed);
  } catch (const std::exception& error) {
    return cli::report(error.what(), cli::kFailed);
  }
}
