find_package(benchmark REQUIRED)

add_executable(pixkern_bench fourier.cpp jpeg.cpp main.cpp match.cpp match_cases.cpp measure.cpp ring.cpp)
target_include_directories(pixkern_bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(pixkern_bench PRIVATE
  pixkern_cases benchmark::benchmark fmt::fmt $<TARGET_NAME_IF_EXISTS:pixkern_npp>)
if(TARGET CUDA::cufft)
  target_sources(pixkern_bench PRIVATE cufft_pipeline.cu)
  target_compile_definitions(pixkern_bench PRIVATE PIXKERN_HAS_CUFFT)
  target_link_libraries(pixkern_bench PRIVATE CUDA::cufft)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/nvjpeg.cmake)

add_library(pixkern_cases STATIC cases.cpp)
target_link_libraries(pixkern_cases PUBLIC pixkern_whole PRIVATE fmt::fmt)

add_executable(tiny_calls tiny_calls.cpp)
target_link_libraries(tiny_calls PRIVATE pixkern fmt::fmt nlohmann_json::nlohmann_json)
