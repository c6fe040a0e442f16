find_package(benchmark REQUIRED)

add_executable(pixkern_bench cases.cpp main.cpp)
target_link_libraries(pixkern_bench PRIVATE pixkern benchmark::benchmark fmt::fmt $<TARGET_NAME_IF_EXISTS:pixkern_npp>)
