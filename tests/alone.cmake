# CTest reads this once it has listed the tests.
set_tests_properties(FourierCuda.AThousandPlansStayUnderTheCapInRealMemory
                     MatchCuda.MemoryDoesNotGrowWithTheTemplates PROPERTIES RUN_SERIAL ON)
