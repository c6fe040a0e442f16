// Pictures to their components, through the transform, the quantiser and back.
//
// Each thread of a tile does all that in its registers. Instructions limit it.
#include "cuda/jpeg/tile.cuh"

namespace pixkern::cuda::jpeg {
namespace {

struct Arguments {
  Frame frame;
  OutputCanvas components[3];
  bool is_lossy;
};

struct Shared {
  /// Only a picture without chroma can have a component that needs the second.
  union {
    ChromaStage chroma;
    PixelStage pixels[kTileWarps];
  };
  Steps tables[2];
};

__global__ void __launch_bounds__(kTileThreads, 4)
    split_tiles(const __grid_constant__ Arguments arguments) {
  const Frame& frame = arguments.frame;
  Shared& shared = *shared_memory<Shared>();
  const Role role = frame.role();
  follow_previous_kernel();
  if (arguments.is_lossy) fill_tables(frame, role.picture, shared.tables);
  PixelBlock<> pixels = take_block(frame, role, shared.chroma);
  if (arguments.is_lossy) {
    Blocks<1> block = unpack(pixels);
    degrade(block, shared.tables[role.table()]);
    pixels = pack(block);
  }
  store_blocks(pixels, arguments.components[role.component], {role.picture, role.x, role.y},
               role.mcu < frame.mcus.count && !frame.is_filler(role), shared.pixels[warp_index()]);
}

}  // namespace

void split_components(const Gpu& gpu, const Split& job, const Stream& stream) {
  Arguments arguments = {{job.pictures, 0}, {}, job.is_lossy()};
  for (std::size_t i = 0; i < job.components.size(); ++i)
    arguments.components[i] = OutputCanvas::of(job.components[i], job.pictures.count());
  const auto scratch = job.is_lossy() ? stage(arguments.frame.qualities,
                                              job.pictures.quantisation.qualities, gpu, stream)
                                      : nullptr;
  launch(split_tiles, {arguments.frame.tiles.count, kTileThreads, sizeof(Shared)}, gpu, stream,
         arguments);
}

}  // namespace pixkern::cuda::jpeg
