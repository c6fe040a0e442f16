add_executable(pixkern_cli
  bilateral.cpp blur.cpp device_choice.cpp devices.cpp filter.cpp grammar.cpp kernel_text.cpp
  compare.cpp convert.cpp dct.cpp dct_report.cpp jpeg_grammar.cpp
  main.cpp match.cpp match_report.cpp match_search.cpp options.cpp outline.cpp picture.cpp
  print.cpp register.cpp repeat.cpp spectrum.cpp)
set_target_properties(pixkern_cli PROPERTIES OUTPUT_NAME pixkern)
target_compile_definitions(pixkern_cli PRIVATE PIXKERN_VERSION="${PROJECT_VERSION}"
  PIXKERN_TERMS="$<IF:$<BOOL:${PIXKERN_MKL}>,MIT licence. This build links oneMKL.,This build links FFTW and so is under the GNU GPL. See NOTICE.>")
target_link_libraries(pixkern_cli PRIVATE pixkern CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# Parsing arguments takes no time, but optimising it does.
target_compile_options(pixkern_cli PRIVATE $<$<CONFIG:Release>:-O1>)
