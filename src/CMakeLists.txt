add_library(pixkern_objects OBJECT
  core/bilateral.cpp core/cache.cpp core/correlation.cpp core/device.cpp core/fft_tiles.cpp
  core/fixed_point.cpp core/image.cpp core/kernel.cpp core/taps.cpp core/view.cpp
  ops/alpha.cpp ops/bilateral.cpp ops/checks.cpp ops/contrast.cpp ops/copy_strided.cpp
  ops/convert.cpp ops/pick_matches.cpp ops/search.cpp ops/silhouette.cpp
  ops/correlate.cpp ops/devices.cpp ops/fourier.cpp ops/named_filters.cpp ops/offload.cpp
  ops/phase_correlate.cpp ops/rearrange.cpp ops/contest.cpp ops/find_template.cpp ops/match.cpp
  ops/compare.cpp ops/jpeg/blocks.cpp ops/jpeg/encode.cpp ops/jpeg/roundtrip.cpp ops/jpeg/tables.cpp
  cpu/backend.cpp cpu/bilateral.cpp cpu/bilateral_kernels.cpp cpu/box.cpp cpu/compare.cpp
  cpu/correlate.cpp cpu/fft_choice.cpp cpu/fft_correlate.cpp cpu/fft_inspect.cpp
  cpu/fft_kernels.cpp cpu/fftw.cpp
  cpu/line_transform.cpp cpu/parallel.cpp cpu/phase.cpp cpu/rearrange.cpp cpu/row_kernels.cpp
  cpu/row_plan.cpp cpu/tiles.cpp cpu/transform.cpp cpu/transform_passes.cpp cpu/weight_table.cpp
  cpu/jpeg/encode.cpp cpu/jpeg/kernels.cpp cpu/jpeg/planes.cpp
  cpu/match/direct.cpp cpu/match/fft.cpp cpu/match/kernels.cpp cpu/match/match.cpp
  cpu/match/moments.cpp cpu/match/packed.cpp cpu/match/peak_scan.cpp cpu/match/tile_samples.cpp
  cuda/band_plan.cpp cuda/choice.cpp cuda/fft/plan.cpp cuda/match/choice.cpp
  io/file.cpp io/io.cpp io/jpeg.cpp io/npy.cpp io/orientation.cpp io/png.cpp io/pnm.cpp)
set_target_properties(pixkern_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(pixkern_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pixkern_objects PRIVATE FFTW::FFTW fmt::fmt JPEG::JPEG PNG::PNG TBB::tbb)
# Calls within the library go straight to their function, which shows on a small image.
target_compile_options(pixkern_objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
target_link_options(pixkern_objects INTERFACE LINKER:-Bsymbolic-functions)
# The vector loops keep arrays of vectors, which need a size that is known when compiling.
set(sizeless_targets "HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
add_library(pixkern_highway INTERFACE)
target_link_libraries(pixkern_highway INTERFACE hwy::hwy)
target_compile_definitions(pixkern_highway INTERFACE HWY_WANT_AVX3_DL "HWY_DISABLED_TARGETS=(${sizeless_targets})")
target_link_libraries(pixkern_objects PRIVATE pixkern_highway)

# Lets the compiler turn saturation and other choices into vector code.
set_source_files_properties(cpu/bilateral_kernels.cpp cpu/fft_inspect.cpp cpu/fft_kernels.cpp
                            cpu/compare.cpp cpu/row_kernels.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# And square roots too.
set_source_files_properties(cpu/match/kernels.cpp PROPERTIES
                            COMPILE_OPTIONS "-fno-trapping-math;-fno-math-errno")

if(PIXKERN_HAS_CUDA)
  target_sources(pixkern_objects PRIVATE
    cuda/architecture.cu cuda/backend.cpp cuda/banded.cu cuda/banded_separable.cu
    cuda/bilateral_gathered.cu cuda/bilateral_paired.cu cuda/box.cu cuda/cufft.cpp cuda/gpu.cpp
    cuda/lanes.cpp cuda/phase.cu cuda/rearrange.cu cuda/resident.cpp cuda/tiled.cu cuda/transfer.cu
    cuda/transform.cpp cuda/upload.cu cuda/compare.cu
    cuda/fft/correlate.cpp cuda/fft/fused.cu cuda/fft/inspect.cu cuda/fft/passes.cu
    cuda/fft/repair.cu cuda/fft/spectrum.cu
    cuda/jpeg/blocks.cu cuda/jpeg/files.cpp cuda/jpeg/header.cpp cuda/jpeg/merge.cu
    cuda/jpeg/optimal_codes.cu cuda/jpeg/scan.cu cuda/jpeg/split.cu
    cuda/match/byte_planes.cu cuda/match/direct.cu cuda/match/fft.cu cuda/match/match.cpp
    cuda/match/moments.cu cuda/match/packed.cu cuda/match/peaks.cu)
  target_link_libraries(pixkern_objects PRIVATE CUDA::cudart_static)
  # Device code calls the public headers' constexpr functions.
  target_compile_options(pixkern_objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  # Unrolled machine code shrinks by half.
  target_compile_options(pixkern_objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>)
else()
  target_sources(pixkern_objects PRIVATE cuda/absent.cpp)
endif()

function(add_library_of_objects name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE pixkern_objects)
  target_compile_features(${name} INTERFACE cxx_std_17)
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endfunction()

add_library_of_objects(pixkern)
add_library(pixkern::pixkern ALIAS pixkern)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(pixkern PRIVATE LINKER:--version-script=${exports})
set_target_properties(pixkern PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel cannot hold the links that version numbers need.
if(NOT SKBUILD)
  set_target_properties(pixkern PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# The same code with nothing hidden, so that the tests and the benchmark can force each algorithm.
if(PIXKERN_DEVELOPMENT)
  add_library_of_objects(pixkern_whole)
endif()
