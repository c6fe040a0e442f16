// dct_quantize and dequantize_idct.
//
// A thread keeps one block in its registers, so the transform needs no exchange. Blocks are
// numbered in row order through the batch. Coefficients pass through shared memory, so that eight
// lanes move each block's line of 128 bytes. Memory limits both kernels.
#include "cuda/jpeg/pixel_block.cuh"

namespace pixkern::cuda::jpeg {
namespace {

constexpr int kWarps = 2;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kBlocksPerMultiprocessor = 12;

union Stage {
  /// A chunk is one row of a block. The spare one spreads the blocks over the banks.
  uint4 coefficients[kWarpSize][kBlockSide + 1];
  PixelStage pixels;
};

template <class PixelByte, class CoefficientByte>
struct Arguments {
  struct Own {
    Place corner;
    CoefficientByte* coefficients;
    bool is_wanted;
  };

  /// Threads past the last block repeat it.
  __device__ Own own() const {
    const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
    const auto [image, x, y] = blocks.place(min(index, blocks.count - 1));
    return {{image, x * kBlockSide, y * kBlockSide},
            coefficients.row(image, y) + std::int64_t{x} * kLineBytes,
            index < blocks.count};
  }

  Canvas<PixelByte> pixels;
  Rows<CoefficientByte> coefficients;
  Tiling blocks;
  Steps table;
};

using Forward = Arguments<const std::uint8_t, std::uint8_t>;
using Inverse = Arguments<std::uint8_t, const std::uint8_t>;

/// Calls `move(chunk in the stage, its address)` for this lane's share of the warp's coefficients.
template <class Byte, class Move>
__device__ __forceinline__ void for_each_chunk(Byte* own, Stage& stage, Move move) {
  const int row = lane_index() % kBlockSide;
#pragma unroll
  for (int first = 0; first < kWarpSize; first += kWarpSize / kBlockSide) {
    const int block = first + lane_index() / kBlockSide;
    move(stage.coefficients[block][row], from_lane(own, block) + row * kChunkBytes);
  }
}

__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    quantise_blocks(const __grid_constant__ Forward arguments) {
  Stage& stage = shared_memory<Stage>()[warp_index()];
  const auto own = arguments.own();
  follow_previous_kernel();
  Blocks<1> block = unpack(load_block<1>(arguments.pixels, own.corner));
  forward_dct(block);
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
    const auto pair = [&](int x) {
      const int i = y * kBlockSide + x;
      return __byte_perm(quantise(block.at[i][0], arguments.table.factors[i]),
                         quantise(block.at[i + 1][0], arguments.table.factors[i + 1]), 0x5410);
    };
    stage.coefficients[lane_index()][y] = {pair(0), pair(2), pair(4), pair(6)};
  }
  __syncwarp();
  for_each_chunk(own.coefficients, stage,
                 [](const uint4& chunk, std::uint8_t* to) { *as_global<uint4>(to) = chunk; });
}

__device__ __forceinline__ PixelBlock<> invert(uint4* rows, const Steps& table) {
  Blocks<1> block;
  unsigned largest = 0;
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
    const uint4 row = rows[y];
    const unsigned pairs[] = {row.x, row.y, row.z, row.w};
#pragma unroll
    for (int x = 0; x < kBlockSide; ++x) {
      const int i = y * kBlockSide + x;
      block.at[i][0] = static_cast<std::int16_t>(pairs[x / 2] >> 16 * (x % 2)) * table.steps[i];
      largest = max(largest, static_cast<unsigned>(block.at[i][0]) + kMaxTameProduct);
    }
  }
  // Asking only afterwards takes fewer registers.
  inverse_dct(block);
  const PixelBlock<> pixels = pack(block);
  if (largest <= 2 * kMaxTameProduct) return pixels;
  invert_wild_block(reinterpret_cast<const std::int16_t*>(rows), table,
                    reinterpret_cast<std::uint8_t*>(rows));
  return *reinterpret_cast<const PixelBlock<>*>(rows);
}

__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    restore_blocks(const __grid_constant__ Inverse arguments) {
  Stage& stage = shared_memory<Stage>()[warp_index()];
  const auto own = arguments.own();
  follow_previous_kernel();
  for_each_chunk(own.coefficients, stage, [](uint4& chunk, const std::uint8_t* from) {
    chunk = *as_global<const uint4>(from);
  });
  __syncwarp();
  store_blocks(invert(stage.coefficients[lane_index()], arguments.table), arguments.pixels,
               own.corner, own.is_wanted, stage.pixels);
}

template <class PixelByte, class CoefficientByte, class PixelView, class CoefficientView>
void run(void (*kernel)(Arguments<PixelByte, CoefficientByte>), const PixelView& pixels,
         const CoefficientView& coefficients, const Steps& table, const Gpu& gpu,
         const Stream& stream) {
  const Shape& shape = coefficients.shape;
  const Tiling blocks({shape.width / kBlockArea, shape.height, 1, shape.batch}, 1, 1);
  launch(kernel, {divide_up(blocks.count, kThreads), kThreads, kWarps * sizeof(Stage)}, gpu, stream,
         {Canvas<PixelByte>::of(pixels, pixels.shape.batch),
          Rows<CoefficientByte>::of(coefficients), blocks, table});
}

bool lies_in_chunks(const ConstView& view) {
  return low_bits(view.data) % kChunkBytes == 0 &&
         Rows<const std::uint8_t>::of(view).has_strides_of(kChunkBytes);
}

}  // namespace

void transform_blocks(const Gpu& gpu, const BlockTransform& job, const Stream& stream) {
  const auto& [input, output, table] = job;
  const bool is_direct = lies_in_chunks(job.is_forward() ? ConstView(output) : input);
  if (!job.is_forward()) {
    run(restore_blocks, output, is_direct ? input : ConstView(Image(input, input.device, stream)),
        table, gpu, stream);
  } else if (is_direct) {
    run(quantise_blocks, input, output, table, gpu, stream);
  } else {
    Image packed(output.type, output.shape, output.device, stream);
    run(quantise_blocks, input, packed.view(), table, gpu, stream);
    copy(packed, output, stream);
  }
}

}  // namespace pixkern::cuda::jpeg
