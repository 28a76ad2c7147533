# The packages and the generated code stay in this folder, where TypeScript and editors look for them.
# They may be deleted at any time, so every build checks for them.
add_custom_target(web-packages
  COMMAND tools/install.sh
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Checking the web viewer's npm packages")

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/carom/v1/*.proto)
set(generated ${CMAKE_CURRENT_SOURCE_DIR}/src/gen/carom/v1/socket_pb.ts)
add_custom_command(OUTPUT ${generated}
  COMMAND node tools/generate.js
  DEPENDS ${protos} tools/generate.js package-lock.json web-packages
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the web client's messages")

# The modules need another compiler, and so a build of their own, which knows what is out of date.
set(modules predictor meshes)
set(wasm ${PROJECT_BINARY_DIR}/wasm)
list(TRANSFORM modules REPLACE ".+" "${wasm}/\\0.wasm" OUTPUT_VARIABLE binaries)
include(ExternalProject)
ExternalProject_Add(web-wasm
  SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/wasm
  BINARY_DIR ${wasm}
  CMAKE_ARGS --toolchain ${PROJECT_SOURCE_DIR}/cmake/Wasm.cmake --log-level=WARNING
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${binaries}
  INSTALL_COMMAND "")
foreach(module ${modules})
  set(embedded ${CMAKE_CURRENT_SOURCE_DIR}/src/gen/${module}-wasm.ts)
  add_custom_command(OUTPUT ${embedded}
    COMMAND node tools/embed-wasm.js ${wasm}/${module}.wasm ${embedded}
    DEPENDS ${wasm}/${module}.wasm tools/embed-wasm.js web-wasm
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Embedding the WebAssembly module ${module}")
  list(APPEND generated ${embedded})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/files/* src/lib/* src/page/* src/view/*
  pictures/* ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER sources EXCLUDE REGEX "\\.pyc?$")
# Where caromd looks for it.
set(folder ${PROJECT_BINARY_DIR}/share/carom/web)
add_custom_command(OUTPUT ${folder}/index.html
  COMMAND node tools/build.js ${folder}
  DEPENDS ${sources} ${generated} tools/build.js tools/gallery.js tools/wasm-notices.js tsconfig.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Bundling the web viewer"
  VERBATIM)
add_custom_target(web ALL DEPENDS ${folder}/index.html)
