find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

add_library(pixkern_harness STATIC harness.cpp match_harness.cpp match_scenes.cpp
            reference/bilateral.cpp reference/filter.cpp reference/fourier.cpp reference/match.cpp
            jpeg_harness.cpp reference/jpeg.cpp)
target_include_directories(pixkern_harness PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pixkern_harness PUBLIC pixkern_whole GTest::gmock_main fmt::fmt 
                      PRIVATE pixkern_highway JPEG::JPEG)

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE pixkern_harness)
  # The time goes into the library and the reference, so the cases may compile quickly.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

add_test_program(pixkern_tests
  bilateral_test.cpp command_test.cpp fft_filter_test.cpp fft_guard_test.cpp filter_test.cpp io_test.cpp named_filters_test.cpp
  match_command_test.cpp match_helpers_test.cpp
  offload_test.cpp plan_test.cpp sweep_test.cpp views_test.cpp
  contrast_test.cpp fourier_command_test.cpp fourier_test.cpp phase_test.cpp rearrange_test.cpp
  find_test.cpp match_sweep_test.cpp match_test.cpp
  compare_test.cpp jpeg_blocks_test.cpp jpeg_command_test.cpp jpeg_test.cpp)
target_link_libraries(pixkern_tests PRIVATE nlohmann_json::nlohmann_json)
add_dependencies(pixkern_tests pixkern_cli draw_scene richardson_lucy sharpen worked_block)
if(PIXKERN_HAS_CUDA)
  target_sources(pixkern_tests PRIVATE cuda_test.cpp fourier_cuda_test.cpp jpeg_cuda_test.cpp
                 match_cuda_test.cpp)
  target_link_libraries(pixkern_tests PRIVATE CUDA::cudart_static)
  add_dependencies(pixkern_tests pitched_buffer)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/alone.cmake)
endif()

# Apart, so that the other tests start without NPP.
if(TARGET pixkern_npp)
  add_test_program(pixkern_npp_tests npp_test.cpp)
  target_link_libraries(pixkern_npp_tests PRIVATE pixkern_npp)
endif()
