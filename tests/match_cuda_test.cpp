// Template matching beside a program's own CUDA calls.
#include <cuda_runtime_api.h>

#include <thread>

#include "cuda_harness.hpp"
#include "framed.hpp"
#include "match_scenes.hpp"

namespace pixkern::test {
namespace {

using MatchCuda = OnGpu;

using enum PixelType;

struct Kind {
  PixelType type;
  int side;
  bool is_masked = false;
};

/// Between them, these take every algorithm.
constexpr Kind kKinds[] = {{uint8, 16},  {uint8, 40, true}, {uint8, 200},
                           {float32, 3}, {float32, 32},     {uint16, 70, true}};

/// A case on the GPU, whose template is itself made by work on the stream.
struct Job {
  Job(const Kind& kind, int seed)
      : random(seed),
        test(planted(random.pixels({500, 300}, kind.type), kind.side, kind.side, random)),
        image(image_of(test.image, Device::cuda())),
        source(image_of(test.pattern.pixels, Device::cuda())),
        pattern(image_of(flat(source.shape(), 0, kind.type), Device::cuda())),
        output(float32, {501 - kind.side, 301 - kind.side}, Device::cuda()) {
    if (kind.is_masked) {
      options.mask = mask.emplace(image_of(
          test.pattern.mask.emplace(draw_mask(kind.side, kind.side, random)), Device::cuda()));
    }
    synchronize(Device::cuda());
  }

  void queue() {
    copy(source, pattern, options.stream);
    match_template(image, output, pattern, options);
  }

  /// For the next time that it runs.
  void change_template() {
    synchronize(Device::cuda(), options.stream);
    const auto side = static_cast<int>(source.shape().width);
    test.copies = {anywhere(test.image.shape, side, side, random)};
    test.pattern.pixels = cut(test.image, test.copies.front(), side, side);
    copy(image_of(test.pattern.pixels), source);
    synchronize(Device::cuda());
  }

  MatchOptions options = {.stream = cuda::create_stream(0, cudaStreamNonBlocking)};
  Random random;
  MatchCase test;
  Image image;
  Image source;
  Image pattern;
  Image output;
  std::optional<Image> mask;
};

TEST_F(MatchCuda, WarmCallsDoNotWaitForTheirTemplate) {
  for (const Kind& kind : kKinds) {
    Job job(kind, 1);
    job.queue();
    job.change_template();
    expect_no_wait(job.options.stream, [&] { job.queue(); });
    EXPECT_TRUE(has_scores(job.output, job.test));
  }
}

TEST_F(MatchCuda, AGraphReadsTheTemplateWhenItIsReplayed) {
  for (const Kind& kind : kKinds) {
    Job job(kind, 2);
    job.queue();
    synchronize(Device::cuda(), job.options.stream);
    replay_capture(job.options.stream, [&] { job.queue(); }, [&] { job.change_template(); });
    EXPECT_TRUE(has_scores(job.output, job.test));
  }
}

TEST_F(MatchCuda, AHostTemplateMayChangeOnceTheCallReturns) {
  for (const Kind& kind : kKinds) {
    Job job(kind, 3);
    Image pattern = image_of(job.test.pattern.pixels);
    const Image black = image_of(flat(pattern.shape(), 0, kind.type));
    for (int i = 0; i < 20; ++i) match_template(job.image, job.output, pattern, job.options);
    copy(black, pattern);
    synchronize(Device::cuda(), job.options.stream);
    EXPECT_TRUE(has_scores(job.output, job.test));
  }
}

TEST_F(MatchCuda, TwoThreadsOnTwoStreamsKeepTheirOwnTemplates) {
  const auto work = [](Job& job) {
    const Stream& stream = job.options.stream;
    const FindOptions search = {.count = 5, .masks = {job.options.mask}, .stream = stream};
    job.queue();
    const Bytes scores = bytes_of(job.output, stream);
    const std::vector<Match> matches = find_template(job.image, job.pattern, search);
    for (int i = 0; i < 20; ++i) {
      job.queue();
      ASSERT_TRUE(same_matches(find_template(job.image, job.pattern, search), matches));
      ASSERT_TRUE(bytes_of(job.output, stream) == scores);
    }
  };
  for (const Kind& kind : kKinds) {
    Job first(kind, 4);
    Job second(kind, 5);
    std::thread other(work, std::ref(second));
    work(first);
    other.join();
    EXPECT_TRUE(has_scores(first.output, first.test));
    EXPECT_TRUE(has_scores(second.output, second.test));
  }
}

TEST_F(MatchCuda, ASearchFollowsTheWorkOnItsStream) {
  Job job({uint8, 24}, 6);
  const Stream& stream = job.options.stream;
  const auto pause = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
  ASSERT_EQ(cudaLaunchHostFunc(cuda::native(stream), pause, nullptr), cudaSuccess);
  copy(job.source, job.pattern, stream);
  EXPECT_THAT(find_template(job.image, job.pattern, {.stream = stream}),
              testing::ElementsAre(testing::Field(&Match::score, 1)));
}

// It reads the whole GPU's free memory, so CTest runs it alone.
TEST_F(MatchCuda, MemoryDoesNotGrowWithTheTemplates) {
  for (const PixelType type : {uint8, float32}) {
    const Image image = image_of(Random(7).pixels({1920, 1080}, type), Device::cuda());
    std::vector<ConstView> patterns;
    const auto search_for = [&](int count) {
      for (auto i = std::ssize(patterns); i < count; ++i)
        patterns.push_back(image.view().crop(5 * i, 3 * i, 32, 32));
      EXPECT_THAT(find_template(image, patterns, {.count = 3}), testing::SizeIs(3));
      return free_bytes();
    };
    const std::int64_t before = search_for(8);
    // Each map takes 8 MB.
    EXPECT_LE(before - search_for(300), 64 << 20);
  }
}

}  // namespace
}  // namespace pixkern::test
