# This folder is also a project of its own, which builds against an installed pixkern.
cmake_minimum_required(VERSION 3.25)
project(pixkern_examples LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)

if(PROJECT_IS_TOP_LEVEL)
  find_package(pixkern 0.1 REQUIRED)
  find_package(CUDAToolkit QUIET)
endif()

foreach(example draw_scene richardson_lucy sharpen worked_block)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pixkern::pixkern)
endforeach()

if(TARGET CUDA::cudart_static)
  add_executable(pitched_buffer pitched_buffer.cpp)
  target_link_libraries(pitched_buffer PRIVATE pixkern::pixkern CUDA::cudart_static)
endif()
