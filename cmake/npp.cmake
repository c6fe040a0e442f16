# NPP, which only the benchmark and one comparison link. It is in the full CUDA toolkit; NPP_ROOT
# names another copy. Defines the target pixkern_npp where it is found.
if(NOT PIXKERN_HAS_CUDA)
  return()
endif()
set(hints ${NPP_ROOT} $ENV{NPP_ROOT} ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/..)
find_path(NPP_INCLUDE_DIR nppi_filtering_functions.h HINTS ${hints} PATH_SUFFIXES include)
foreach(name nppif nppist nppc)
  find_library(NPP_${name} NAMES ${name} lib${name}.so.${CUDAToolkit_VERSION_MAJOR}
               HINTS ${hints} PATH_SUFFIXES lib64 lib)
endforeach()
if(NOT (NPP_INCLUDE_DIR AND NPP_nppif AND NPP_nppist AND NPP_nppc))
  message(STATUS "pixkern: no NPP, so the GPU benchmark has no peer (set NPP_ROOT)")
  return()
endif()

add_library(pixkern_npp STATIC EXCLUDE_FROM_ALL bench/npp_filter.cpp bench/npp_match.cpp)
target_include_directories(pixkern_npp PUBLIC bench)
target_include_directories(pixkern_npp SYSTEM PUBLIC ${NPP_INCLUDE_DIR})
target_compile_definitions(pixkern_npp PUBLIC PIXKERN_HAS_NPP)
target_link_libraries(pixkern_npp PUBLIC pixkern_cases CUDA::cudart_static
                      ${NPP_nppif} ${NPP_nppist} ${NPP_nppc})
