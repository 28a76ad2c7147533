add_subdirectory(files)
