// Each command's options and help.
#include "grammar.hpp"

#include <cfloat>

#include "commands.hpp"
#include "jpeg_grammar.hpp"
#include "options.hpp"

namespace pixkern::cli {
namespace {

BoxSize box_size(const std::string& text) {
  const std::size_t gap = text.find_first_of(",x");
  const auto side = [](const std::string& part) {
    return number_within(part, 1, Kernel::kMaxSide);
  };
  const int width = side(text.substr(0, gap));
  return {width, gap == std::string::npos ? width : side(text.substr(gap + 1))};
}

std::string check_named(const std::string& name) { return name.empty() ? "name a file" : ""; }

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

void add_search_options(CLI::App& command, FindOptions& options) {
  add_choice(command, "--score", options.score, kScoreNames,
             "By default zncc, which is 1 for a perfect match; for ssd and nssd lower is better");
  add_choice(command, "--extent", options.extent, kExtentNames,
             "By default valid, which keeps the template within the image");
  const auto store_count = [&options](const std::string& text) {
    options.count = text == "all" ? FindOptions::kAll : number_within(text, 1, FindOptions::kAll);
  };
  command
      .add_option_function<std::string>("-n,--count", store_count, "The most matches; by default 1")
      ->type_name("N|all");
  command.add_option("-t,--threshold", options.threshold, "The worst score that still matches")
      ->transform(within(-DBL_MAX, DBL_MAX).description(""));
  command
      .add_option("--min-distance", options.min_distance,
                  "Between the centres of two matches; by default half a template's shorter side")
      ->transform(within(0.0, 1e9).description(""));
  command.add_flag("--each", options.each,
                   "Apply --count and --min-distance to each template alone");
}

void add_match_command(CLI::App& app, MatchRequest& request, int& status) {
  CLI::App& command = *app.add_subcommand("match", "Find where templates lie in a picture");
  command.add_option("image", request.input, "A PNG, JPEG, PGM or PPM file")->required();
  command.add_option("template", request.templates, "The pictures to look for")->required();
  add_search_options(command, request.find);
  command
      .add_option("--mask", request.masks,
                  "A picture that is black where the template does not count; one for all the "
                  "templates, or one for each")
      ->allow_extra_args(false)
      ->check(check_named);
  command.add_flag("--json", request.json, "Print JSON");
  command
      .add_option("--scores", request.scores,
                  "A file for one template's scores: exact in .npy, else the best in white")
      ->check(check_named);
  command.add_option("--draw", request.draw, "A file for the image with the matches outlined")
      ->check(check_named);
  add_device_options(command, request);
  add_quality_option(command, request);
  command.footer(
      "A template's transparent pixels do not count. Under zncc and zcc, one of a single colour "
      "on\n"
      "transparency is found by its shape, in any colour. The exit status is 3 if nothing "
      "matches.\n\n"
      "Examples:\n"
      "  pixkern match screen.png button.png --threshold 0.9\n"
      "  pixkern match board.jpg chip.png screw.png --count all --threshold 0.8 --draw found.png\n"
      "  pixkern match scan.png mark.png --json --scores scores.npy");
  command.callback([&request, &status] { status = run_match(request) ? 0 : kNoMatch; });
}

void add_spectrum_command(CLI::App& app, PictureRequest& request) {
  CLI::App& command = *app.add_subcommand("spectrum", "Show a picture's frequencies");
  add_file_options(command, request);
  add_run_options(command, request);
  command.footer(
      "The result is log(1 + |FFT|) of each colour, with zero frequency in the centre. A .npy "
      "file\n"
      "holds it in float32; for other formats its contrast is stretched.\n\n"
      "Examples:\n"
      "  pixkern spectrum scan.png -o spectrum.png\n"
      "  pixkern spectrum scan.png -o spectrum.npy");
  command.callback([&request] { run_spectrum(request); });
}

void add_register_command(CLI::App& app, RegisterRequest& request) {
  CLI::App& command =
      *app.add_subcommand("register", "Measure how far a picture has moved, and move it back");
  command.add_option("reference", request.reference, "A PNG, JPEG, PGM or PPM file")->required();
  command.add_option("moved", request.input, "Another, of the same size")->required();
  auto* output = command
                     .add_option("-o,--output", request.output,
                                 "A file for the moved picture, aligned onto the reference")
                     ->check(check_named);
  command.add_flag("--json", request.json, "Print JSON");
  add_picture_options(command, request);
  for (const char* name : {"--border", "--fill", "--quality", "--overwrite"})
    command.get_option(name)->needs(output);
  command.footer(
      "It prints dx and dy, the pixels by which the picture has moved right and down, and a\n"
      "response from 0, for unrelated pictures, to 1.\n\n"
      "Examples:\n"
      "  pixkern register first.png second.png --json\n"
      "  pixkern register first.png second.png -o aligned.png --border constant");
  command.callback([&request] { run_register(request); });
}

void add_repeat_command(CLI::App& app, RepeatRequest& request) {
  CLI::App& command = *app.add_subcommand("repeat", "Enlarge a picture's pixels into blocks");
  add_file_options(command, request);
  const CLI::Validator factor = within(1, 65536);
  command.add_option("-x,--x", request.x, "A block's width; by default 1")->transform(factor);
  command.add_option("-y,--y", request.y, "Its height; by default 1")->transform(factor);
  add_run_options(command, request);
  command.footer("Example:\n  pixkern repeat sprite.png -o large.png --x 8 --y 8");
  command.callback([&request] { run_repeat(request); });
}

void add_devices_command(CLI::App& app, bool& json) {
  CLI::App& command = *app.add_subcommand("devices", "List the devices that work can run on");
  command.add_flag("--json", json, "Print JSON");
  command.footer("Example:\n  pixkern devices --json");
  command.callback([&json] { run_devices(json); });
}

}  // namespace

int run(int argc, char** argv) {
  CLI::App app("Image filters and transforms on GPUs and CPUs", "pixkern");
  app.set_version_flag("--version", "pixkern " PIXKERN_VERSION "\n" PIXKERN_TERMS);
  app.require_subcommand(0, 1);
  FilterRequest filter;
  add_filter_command(app, filter);
  BlurRequest blur;
  add_blur_command(app, blur);
  BilateralRequest bilateral;
  add_bilateral_command(app, bilateral);
  int status = 0;
  MatchRequest match;
  add_match_command(app, match, status);
  PictureRequest spectrum;
  add_spectrum_command(app, spectrum);
  RegisterRequest registration;
  add_register_command(app, registration);
  RepeatRequest repeat;
  add_repeat_command(app, repeat);
  DctRequest dct;
  add_dct_command(app, dct);
  ConvertRequest convert;
  add_convert_command(app, convert);
  CompareRequest compare;
  add_compare_command(app, compare);
  bool json = false;
  add_devices_command(app, json);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return 0;
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }
  if (app.get_subcommands().empty()) {
    throw UsageError(
        "give a command: filter, blur, bilateral, match, spectrum, register, repeat, dct, "
        "convert, compare or devices; see --help");
  }
  return status;
}

}  // namespace pixkern::cli
