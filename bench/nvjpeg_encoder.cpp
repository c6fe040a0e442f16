#include "nvjpeg_encoder.hpp"

#include <fmt/core.h>
#include <nvjpeg.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

namespace pixkern::bench {
namespace {

void check(nvjpegStatus_t status) {
  if (status != NVJPEG_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("nvJPEG failed with {}", +status));
}

/// nvJPEG takes one picture a call, so a batch goes round several streams.
class Encoder {
 public:
  Encoder(const Shape& shape, const jpeg::EncodeOptions& options)
      : planes_(options.planes), is_grey_(shape.channels * planes_ == 1) {
    constexpr std::array kSamplings = {NVJPEG_CSS_444, NVJPEG_CSS_422, NVJPEG_CSS_420,
                                       NVJPEG_CSS_GRAY};
    check(nvjpegCreateSimple(&handle_));
    check(nvjpegEncoderParamsCreate(handle_, &parameters_, nullptr));
    check(nvjpegEncoderParamsSetQuality(parameters_, options.quality.levels.front(), nullptr));
    check(nvjpegEncoderParamsSetSamplingFactors(
        parameters_,
        is_grey_ ? NVJPEG_CSS_GRAY : kSamplings.at(static_cast<int>(options.subsampling)),
        nullptr));
    check(nvjpegEncoderParamsSetOptimizedHuffman(parameters_, options.optimize ? 1 : 0, nullptr));
    check(nvjpegEncoderParamsSetRestartInterval(parameters_, options.restart_interval, nullptr));
    for (auto count = std::min<std::int64_t>(shape.batch / planes_, 8); count > 0; --count) {
      Worker& worker = workers_.emplace_back(Stream(Device::cuda()));
      check(nvjpegEncoderStateCreate(handle_, &worker.state, worker.native()));
    }
  }

  ~Encoder() {
    for (const Worker& worker : workers_) nvjpegEncoderStateDestroy(worker.state);
    nvjpegEncoderParamsDestroy(parameters_);
    nvjpegDestroy(handle_);
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  void run(const ConstView& images, jpeg::Buffer buffer) const {
    const std::int64_t pictures = images.shape.batch / planes_;
    const std::int64_t ahead = std::ssize(workers_);
    std::size_t used = 0;
    for (std::int64_t picture = 0; picture < pictures + ahead; ++picture) {
      const Worker& worker = workers_[picture % ahead];
      if (picture >= ahead) {
        std::size_t size = buffer.capacity - used;
        check(nvjpegEncodeRetrieveBitstream(handle_, worker.state,
                                            static_cast<std::uint8_t*>(buffer.data) + used, &size,
                                            worker.native()));
        used += size;
      }
      if (picture < pictures) start(images.images(picture * planes_, planes_), worker);
    }
    for (const Worker& worker : workers_) synchronize(Device::cuda(), worker.stream);
  }

 private:
  struct Worker {
    explicit Worker(Stream own) : stream(std::move(own)) {}

    cudaStream_t native() const { return static_cast<cudaStream_t>(stream.native()); }

    Stream stream;
    nvjpegEncoderState_t state = nullptr;
  };

  void start(const ConstView& picture, const Worker& worker) const {
    nvjpegImage_t image = {};
    for (int plane = 0; plane < planes_; ++plane) {
      image.channel[plane] = const_cast<std::uint8_t*>(picture.row(0, plane));
      image.pitch[plane] = picture.row_stride;
    }
    const auto width = static_cast<int>(picture.shape.width);
    const auto height = static_cast<int>(picture.shape.height);
    check(is_grey_ ? nvjpegEncodeYUV(handle_, worker.state, parameters_, &image, NVJPEG_CSS_GRAY,
                                     width, height, worker.native())
                   : nvjpegEncodeImage(handle_, worker.state, parameters_, &image,
                                       planes_ > 1 ? NVJPEG_INPUT_RGB : NVJPEG_INPUT_RGBI, width,
                                       height, worker.native()));
  }

  int planes_;
  bool is_grey_;
  nvjpegHandle_t handle_ = nullptr;
  nvjpegEncoderParams_t parameters_ = nullptr;
  std::vector<Worker> workers_;
};

}  // namespace

Call nvjpeg_encoder(const Shape& shape, const jpeg::EncodeOptions& options, jpeg::Buffer buffer) {
  return [encoder = std::make_shared<Encoder>(shape, options), buffer](
             const ConstView& images, const View& /*output*/) { encoder->run(images, buffer); };
}

std::shared_ptr<void> pinned_memory(std::size_t bytes) {
  void* memory = nullptr;
  if (cudaMallocHost(&memory, bytes) != cudaSuccess) throw std::bad_alloc();
  return {memory, cudaFreeHost};
}

}  // namespace pixkern::bench
