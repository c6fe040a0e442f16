#include "jpeg_grammar.hpp"

#include "options.hpp"

namespace pixkern::cli {
namespace {

void add_encoder_options(CLI::App& command, PictureRequest& request) {
  WriteOptions& options = request.writing;
  add_quality_option(command, request)->description("JPEG's quality; by default 90");
  add_choice(command, "--subsampling", options.subsampling, kSubsamplingNames,
             "What JPEG keeps of the colour; by default 420, half its resolution both ways");
  command.add_flag("--optimize", options.optimize,
                   "Fit JPEG's Huffman codes to the picture, for a smaller file");
  command
      .add_option("--restart-interval", options.restart_interval,
                  "The MCUs between JPEG's restart markers; by default there are none")
      ->transform(within(0, 65535));
}

}  // namespace

void add_dct_command(CLI::App& app, DctRequest& request) {
  CLI::App& command = *app.add_subcommand("dct", "Report what JPEG would do to a picture");
  command.add_option("image", request.input, "A PNG, JPEG, PGM or PPM file")->required();
  add_encoder_options(command, request);
  command
      .add_option_function<std::pair<int, int>>(
          "--block", [&request](const std::pair<int, int>& at) { request.block = at; },
          "Show each step for the 8x8 block whose top-left pixel is (8X, 8Y)")
      ->delimiter(',')
      ->transform(within(0, static_cast<int>(jpeg::kMaxSide / 8)).description(""))
      ->type_name("X,Y");
  command.add_flag("--json", request.json, "Print JSON");
  add_device_options(command, request);
  command.footer(
      "It prints the PSNR, the share of zero coefficients and the file's size, and writes "
      "nothing.\n\n"
      "Examples:\n"
      "  pixkern dct photo.png --quality 75\n"
      "  pixkern dct photo.png --quality 30 --subsampling 444 --block 12,7");
  command.callback([&request] { run_dct(request); });
}

void add_convert_command(CLI::App& app, ConvertRequest& request) {
  constexpr Named<PixelType> kDepths[] = {{"8", PixelType::uint8}, {"16", PixelType::uint16}};
  constexpr Named<int> kChannels[] = {{"1", 1}, {"3", 3}};
  CLI::App& command = *app.add_subcommand("convert", "Save a picture in another format");
  add_file_options(command, request);
  add_choice(command, "--depth", request.depth, kDepths, "The bits of a sample; white stays white");
  add_choice(command, "--channels", request.channels, kChannels,
             "Make it grey or RGB, with black behind any transparency");
  add_encoder_options(command, request);
  add_device_options(command, request);
  add_overwrite_flag(command, request);
  command.footer(
      "Examples:\n"
      "  pixkern convert photo.png -o photo.jpg --quality 85 --optimize\n"
      "  pixkern convert scan16.png -o scan.jpg --depth 8 --channels 1");
  command.callback([&request] { run_convert(request); });
}

void add_compare_command(CLI::App& app, CompareRequest& request) {
  CLI::App& command = *app.add_subcommand("compare", "Measure how far two pictures differ");
  command.add_option("first", request.input, "A PNG, JPEG, PGM or PPM file")->required();
  command.add_option("second", request.other, "Another, of the same size")->required();
  command
      .add_option("--peak", request.peak,
                  "The signal's range; by default 255, or 65535 for 16 bits")
      ->transform(within(0.001, 1e9).description(""));
  command.add_flag("--json", request.json, "Print JSON");
  add_device_options(command, request);
  command.footer(
      "It prints the PSNR, the mean squared error, the largest error and the samples that "
      "differ.\n\n"
      "Example:\n"
      "  pixkern compare photo.png photo.jpg");
  command.callback([&request] { run_compare(request); });
}

}  // namespace pixkern::cli
