mdctrig_test(trainer SOURCES confirm_test.cpp model_test.cpp refine_test.cpp segments_test.cpp LINK mdctrig_trainer)
