mdctrig_test(trainer SOURCES model_test.cpp refine_test.cpp segments_test.cpp LINK mdctrig_training)
