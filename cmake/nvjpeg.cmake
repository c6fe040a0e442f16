# Gives the benchmark nvJPEG for a peer. It is in the full CUDA toolkit, or beside NPP.
if(NOT PIXKERN_HAS_CUDA)
  return()
endif()
set(hints ${NPP_ROOT} $ENV{NPP_ROOT} ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..)
find_path(NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${hints} PATH_SUFFIXES include)
find_library(NVJPEG_LIBRARY NAMES nvjpeg libnvjpeg.so.${CUDAToolkit_VERSION_MAJOR}
             HINTS ${hints} PATH_SUFFIXES lib64 lib)
if(NOT (NVJPEG_INCLUDE_DIR AND NVJPEG_LIBRARY))
  message(STATUS "pixkern: no nvJPEG, so the encoder's benchmark has no peer (set NPP_ROOT)")
  return()
endif()

target_sources(pixkern_bench PRIVATE nvjpeg_encoder.cpp)
target_include_directories(pixkern_bench SYSTEM PRIVATE ${NVJPEG_INCLUDE_DIR})
target_compile_definitions(pixkern_bench PRIVATE PIXKERN_HAS_NVJPEG)
target_link_libraries(pixkern_bench PRIVATE CUDA::cudart_static ${NVJPEG_LIBRARY})
