# Sets PIXKERN_HAS_CUDA, and picks the architectures unless CMAKE_CUDA_ARCHITECTURES names them.
set(PIXKERN_HAS_CUDA OFF)
if(PIXKERN_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    # Earlier ones allow only 4 KB of kernel arguments.
    if(nvcc_version MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_GREATER_EQUAL 12.1)
      set(PIXKERN_HAS_CUDA ON)
    endif()
  endif()
endif()
if(NOT PIXKERN_HAS_CUDA)
  message(STATUS "pixkern: building for the CPU alone (GPUs need the CUDA toolkit, 12.1 or later)")
  return()
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE present RESULT_VARIABLE failed ERROR_QUIET)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REPLACE "." "" present "${present}")
  string(REGEX MATCHALL "[0-9]+" present "${present}")
  foreach(architecture IN LISTS present)
    if(NOT failed AND architecture GREATER_EQUAL 75 AND known MATCHES "compute_${architecture}\n")
      list(APPEND CMAKE_CUDA_ARCHITECTURES ${architecture})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND SKBUILD)
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80 90-real)  # The package may run on any GPU.
  elseif(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 90)  # Its PTX also serves a GPU that is newer than nvcc.
  endif()
endif()
message(STATUS "pixkern: building for CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")

# nvcc 13.0 with GCC 12 crashes on ordinary C++20.
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
