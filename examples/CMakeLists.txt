foreach(example draw_scene sharpen)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pixkern)
endforeach()
