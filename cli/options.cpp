#include "options.hpp"

namespace pixkern::cli {

void add_file_options(CLI::App& command, PictureRequest& request) {
  command.add_option("input", request.input, "A PNG, JPEG, PGM or PPM file")->required();
  command.add_option("-o,--output", request.output, "A .png, .jpg, .pgm, .ppm or .npy file")
      ->required();
}

void add_device_options(CLI::App& command, PictureRequest& request) {
  const auto store_device = [&request](const std::string& name) {
    if (name != "auto") request.options.device = as_usage([&] { return Device::parse(name); });
  };
  command.add_option_function<std::string>("--device", store_device,
                                           "auto (the default), cpu, cuda or cuda:N");
  command.add_option("--threads", request.threads, "The most CPU threads; by default all cores")
      ->transform(within(0, 65536));
}

CLI::Option* add_quality_option(CLI::App& command, PictureRequest& request) {
  return command
      .add_option("--quality", request.writing.quality.levels.front(),
                  "For JPEG output; by default 90")
      ->transform(within(1, 100));
}

void add_overwrite_flag(CLI::App& command, PictureRequest& request) {
  command.add_flag("--overwrite", request.overwrite, "Allow the output to replace an input");
}

void add_run_options(CLI::App& command, PictureRequest& request) {
  add_device_options(command, request);
  add_quality_option(command, request);
  add_overwrite_flag(command, request);
}

void add_picture_options(CLI::App& command, PictureRequest& request) {
  FilterOptions& options = request.options;
  add_choice(command, "--border", options.border, kBorderNames,
             "What lies beyond the edge; by default mirror");
  command.add_option("--fill", options.fill, "The value of the constant border; by default 0");
  add_run_options(command, request);
}

void add_linear_options(CLI::App& command, PictureRequest& request) {
  FilterOptions& options = request.options;
  add_choice(command, "--extent", options.extent, kExtentNames,
             "The output's size; by default same");
  add_choice(command, "--rounding", options.rounding, kRoundingNames, "By default nearest");
  add_choice(command, "--dtype", options.dtype, kPixelTypeNames,
             "The output's pixel type; values saturate, and are not rescaled");
  add_choice(command, "--method", options.method, kMethodNames,
             "Sums of products or Fourier transforms; by default auto, the faster");
  add_picture_options(command, request);
}

}  // namespace pixkern::cli
